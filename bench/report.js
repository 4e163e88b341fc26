const figure = (value) => Number(value.toPrecision(3));

/** A figure that has no bound. */
export function show(what, value) {
  console.log(`       ${what}: ${figure(value)}`);
}

/** A figure that must be `at most` or `at least` its target. Missing the aim is not a miss. */
export function judge(what, value, bound, target, aim) {
  const met = bound === 'at most' ? value <= target : value >= target;
  const wanted = `${bound} ${target}${aim ? `, aim ${aim}` : ''}`;
  console.log(`${met ? 'met   ' : 'MISSED'} ${what}: ${figure(value)} (${wanted})`);
}
