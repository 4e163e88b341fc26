/** Lower case, letter by letter, and the same for both forms of a letter such as σ and ς. */
export function foldCase(text: string): string {
  return text.replace(/./gsu, (letter) => {
    const upper = letter.toUpperCase();
    return (upper.length === letter.length ? upper : letter).toLowerCase().replace('\u0307', '');
  });
}

/** Lua lowers only ASCII, so it is told what the other forms of a search's letters fold to. */
export function foldsFor(folded: string): Record<string, string> {
  const forms = (folded.match(/./gsu) ?? []).flatMap((letter) => letter.toUpperCase());
  return Object.fromEntries(
    [...forms, 'ς', 'ẞ', 'İ', 'ı', 'ſ', 'µ'].map((form) => [form, foldCase(form)]),
  );
}

/** A search for `team=ops` finds that label, as well as the names that have that text. */
export function labelIn(search = ''): Record<string, string> | undefined {
  const at = search.indexOf('=');
  return at > 0 ? { [search.slice(0, at)]: search.slice(at + 1) } : undefined;
}
