// Lays a graph with no cycle out in rows, each schedule below all that it waits for.

export const NODE = { width: 200, height: 88 };
const GAP = { x: 20, y: 48 };

// An arrow that passes a row has a slot of its own there, so that it never runs behind a schedule.
const PASSAGE = 4;

interface Item {
  name: string;
  upstreams: string[];
}

export interface Node<Of> {
  item: Of;
  x: number;
  y: number;
}

interface Slot<Of> {
  item?: Of;
  row: number;
  /** The slots in the row above that lead to it. */
  above: Slot<Of>[];
  /** The schedule whose arrow passes through, or its own. */
  source: Of;
  centre: number;
}

export function layOut<Of extends Item>(
  items: Of[],
): { nodes: Node<Of>[]; edges: { path: string; from: Of }[]; width: number; height: number } {
  const rows = rowsOf(items);
  const widthOf = ({ item }: Slot<Of>): number => (item ? NODE.width : PASSAGE);
  const spanOf = (row: Slot<Of>[]): number =>
    row.reduce((sum, slot) => sum + widthOf(slot) + GAP.x, -GAP.x);
  const pull = ({ above }: Slot<Of>): number =>
    above.reduce((sum, { centre }) => sum + centre, 0) / (above.length || 1);
  const width = Math.max(...rows.map(spanOf));
  for (const row of rows) {
    let x = (width - spanOf(row)) / 2;
    for (const slot of row.sort((a, b) => pull(a) - pull(b))) {
      slot.centre = x + widthOf(slot) / 2;
      x += widthOf(slot) + GAP.x;
    }
  }

  const top = (row: number): number => row * (NODE.height + GAP.y);
  const slots = rows.flat();
  return {
    nodes: slots.flatMap(({ item, centre, row }) =>
      item ? { item, x: centre - NODE.width / 2, y: top(row) } : [],
    ),
    edges: slots.flatMap(({ item, centre, row, above }) =>
      above.map((from) => {
        const [y, bend] = [top(row), top(row) - GAP.y / 2];
        const curve = `M${from.centre} ${y - GAP.y}C${from.centre} ${bend} ${centre} ${bend - 8} ${centre} ${y - 8}`;
        return {
          path: curve + (item ? 'v7m-4 -6l4 6l4 -6' : `V${y + NODE.height}`),
          from: from.source,
        };
      }),
    ),
    width,
    height: top(rows.length) - GAP.y,
  };
}

function rowsOf<Of extends Item>(items: Of[]): Slot<Of>[][] {
  const byName = new Map(items.map((item) => [item.name, item]));
  const rows: Slot<Of>[][] = [];
  /** For each schedule, its slot and then those of its arrow in each row below. */
  const lines = new Map<Of, Slot<Of>[]>();
  const add = (slot: Omit<Slot<Of>, 'centre'>): Slot<Of> => {
    const added = { ...slot, centre: 0 };
    (rows[slot.row] ??= []).push(added);
    lines.get(slot.source)?.push(added);
    return added;
  };
  const reach = (source: Of, row: number): Slot<Of> =>
    lines.get(source)?.find((slot) => slot.row === row) ??
    add({ row, above: [reach(source, row - 1)], source });
  const place = (item: Of): number | undefined => {
    const line = lines.get(item);
    // The line is still empty if edits in two partitions have made a cycle.
    if (line) return line[0]?.row;
    lines.set(item, []);
    const upstreams = item.upstreams
      .flatMap((name) => byName.get(name) ?? [])
      .filter((upstream) => place(upstream) !== undefined);
    const row = Math.max(-1, ...upstreams.map((upstream) => place(upstream) ?? 0)) + 1;
    const above = upstreams.map((upstream) => reach(upstream, row - 1));
    return add({ item, row, above, source: item }).row;
  };
  for (const item of items.toSorted((a, b) => a.name.localeCompare(b.name))) place(item);
  return rows;
}
