import type { JSX } from 'preact';

export function Totals({
  totals,
}: {
  totals: [label: string, value: string, href?: string][];
}): JSX.Element {
  return (
    <div class="totals">
      {totals.map(([label, value, href]) => {
        const Tile = href ? 'a' : 'div';
        return (
          <Tile class="card" href={href}>
            <span class="muted">{label}</span>
            <b>{value}</b>
          </Tile>
        );
      })}
    </div>
  );
}
