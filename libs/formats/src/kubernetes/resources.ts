import { is, type Quantities, quantities, RESOURCE_NAMES, toAmounts } from '#core';
import type { Draft } from '../reading.js';
import type { Setting } from '../setting.js';

/** A pod asks for the sum of its containers' requests, and has a limit only if they all do. */
export function readResources(draft: Draft, containers: Setting[]): void {
  const all = containers.map((container) => container.get('resources'));
  const requests: Quantities = {};
  const limits: Quantities = {};
  for (const name of RESOURCE_NAMES) {
    const [asked = [], capped = []] = ['requests', 'limits'].map((kind) =>
      all.map((resources) => resources.get(kind).get(name)),
    );
    if (name === 'cpu')
      capped
        .find(({ given }) => given)
        ?.notice('this counts against --capacity, but is not enforced');
    const whole = capped.every(({ given }) => given);
    const wanted = asked.map((request, index) => (request.given ? request : capped[index]));
    if (asked.some(({ given }) => given) || !whole) requests[name] = sum(name, wanted);
    if (whole) limits[name] = sum(name, capped);
  }
  const given = Object.entries({
    requests: is.defined(requests),
    limits: is.defined(limits),
  }).filter(([, amounts]) => Object.keys(amounts).length > 0);
  if (given.length > 0) draft.set({ resources: Object.fromEntries(given) }, all[0]);
}

function sum(
  name: keyof Quantities,
  settings: (Setting | undefined)[],
): string | number | undefined {
  const given = settings.flatMap((setting) => (setting?.given ? quantityOf(name, setting) : []));
  if (given.length <= 1) return given[0];
  const total = given.reduce<number>(
    (so, quantity) => so + (toAmounts({ [name]: quantity })[name] ?? 0),
    0,
  );
  return name === 'cpu' ? `${total}m` : total;
}

function quantityOf(name: keyof Quantities, setting: Setting): string | number {
  const { value } = setting;
  // The API server writes 1.2Gi back as 1288490188800m.
  const millibytes = name === 'memory' && typeof value === 'string' && /^\d{10,}m$/.test(value);
  const quantity = millibytes ? Math.ceil(Number.parseInt(value, 10) / 1000) : value;
  setting.check(() => is.parse(quantities, { [name]: quantity }));
  return quantity as string | number;
}
