const PROSE = ['info', 'summary', 'description'];

// Under these, a key is a name and not a keyword.
const MAPS = ['paths', 'properties'];

/**
 * What a later OpenAPI document has changed that a client of an earlier one may rely on. It may add
 * operations, fields, optional parameters and alternatives, and reword its prose.
 */
export function breakingChanges(before, after, path = []) {
  const changed = (what) => [`${path.join(' > ')}: ${what}`];
  if (after === undefined) return changed('is gone');
  if (before === null || typeof before !== 'object')
    return before === after ? [] : changed(`was ${before}, and is ${JSON.stringify(after)}`);

  const isRequest = path.includes('parameters') || path.includes('requestBody');
  const last = path.at(-1);

  if (Array.isArray(before)) {
    if (!Array.isArray(after)) return changed('is no longer a list');
    if (last === 'required' && isRequest)
      return after
        .filter((name) => !before.includes(name))
        .flatMap((name) => changed(`needs ${name}`));
    const lost = before.filter((one) =>
      after.every((other) => breakingChanges(one, other, [...path, '*']).length > 0),
    );
    const demanded = after.filter(
      (one) =>
        last === 'parameters' && one.required && !before.some(({ name }) => name === one.name),
    );
    return [
      ...lost.flatMap((one) => changed(`has lost or changed ${JSON.stringify(one)}`)),
      ...demanded.flatMap(({ name }) => changed(`needs ${name}`)),
    ];
  }

  const isMap = MAPS.includes(last);
  const keysOf = (object) => Object.keys(object).filter((key) => isMap || !PROSE.includes(key));
  // Each keyword that a request's schema gains is one more thing to satisfy.
  const narrowed = isRequest && !isMap ? keysOf(after).filter((key) => !(key in before)) : [];
  return [
    ...keysOf(before).flatMap((key) => breakingChanges(before[key], after[key], [...path, key])),
    ...narrowed.flatMap((key) => changed(`is narrowed by ${key}`)),
  ];
}
