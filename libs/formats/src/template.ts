import { CST, Lexer } from 'yaml';

export const UNRENDERED =
  'this is an unrendered template; render it first, with "helm template" or ' +
  '"salt-call slsutil.renderer", and pass the result';

const MARKERS = new Set([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);

export function mentionsTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

/** The offset of the first Helm or Jinja tag that stands outside any YAML string or comment. */
export function findTemplateTag(text: string): number | undefined {
  if (!/\{[{%#]/.test(text)) return undefined;
  let offset = 0;
  for (const token of new Lexer().lex(text)) {
    if (token === '{' && /[{%#]/.test(text.charAt(offset + 1))) return offset;
    if (!MARKERS.has(token)) offset += token.length;
  }
  return undefined;
}
