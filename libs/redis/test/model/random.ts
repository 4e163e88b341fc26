/** Mulberry32: the same seed gives the same choices. */
export function createRandom(seed) {
  let state = seed;
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const between = (min, max) => min + Math.floor(next() * (max - min + 1));
  const chance = (odds) => next() < odds;
  const pick = (items) => items[between(0, items.length - 1)];
  return {
    between,
    chance,
    pick,
    /** One of the items with those odds, and otherwise nothing. */
    maybe: (odds, ...items) => (chance(odds) ? pick(items) : undefined),
  };
}
