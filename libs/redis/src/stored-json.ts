/** Nothing if it is not JSON: a damaged value must cost that value, and not the list that it is in. */
export function decodeJson(json: string | undefined): unknown {
  if (json === undefined) return undefined;
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

/** Nothing unless it is a map. */
export function decodeRecord(json: string | undefined): object | undefined {
  const value = decodeJson(json);
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? value : undefined;
}
