import { InputError, type Problem, quote } from '#core';
import { UNRENDERED } from './template.js';
import { DAMAGED } from './text.js';

// YAML takes a leading * for an alias and reserves a leading @.
const UNQUOTED_CRON =
  /(?:\b(?:cron|schedule|start|end)\s*:\s+\[?|^\s*-\s+)\s*((?:\*[\s/,]|@).*?)\s*(?:,\s*\w+\s*:|[\]}]|\s#|$)/;

const CAUSES: [RegExp, string][] = [
  [/^ *(?:- *)?\t/, 'YAML is indented with spaces; replace the tab'],
  [/(?:^ *|:)\u00A0/, 'this line has a no-break space; replace it with a plain one'],
  [/^```/, 'this is a code fence from Markdown; remove the line'],
  [/(?:^ *|:)\uFFFD/, DAMAGED],
  [/^ *\/[/*]|["'\]}]\s+\/[/*]/, 'a comment in YAML begins with #'],
];

/** Names the usual causes behind the parser's message, which often points a line off. */
export function explainSyntax(
  line: number,
  lineText: (line: number) => string,
  message: string,
): Problem & { line: number } {
  const expression = UNQUOTED_CRON.exec(lineText(line).trimEnd())?.[1];
  if (expression !== undefined) {
    const cause = `YAML gives a leading ${expression.charAt(0)} its own meaning`;
    return {
      line,
      path: [/\b(schedule|start|end)\s*:\s+[*@]/.exec(lineText(line))?.[1] ?? 'cron'],
      message: `${cause}; put the expression in quotes: ${quote(expression)}`,
    };
  }
  const tagged = [line, line + 1, line - 1].find((near) => /^\s*\{[{%]/.test(lineText(near)));
  if (tagged !== undefined) return { line: tagged, path: [], message: UNRENDERED };
  // JSON may be indented with tabs.
  const isJson = /^\s*[{[]/.test(lineText(1));
  for (const near of isJson ? [] : [line, line - 1, line + 1]) {
    const cause = CAUSES.find(([pattern]) => pattern.test(lineText(near)))?.[1];
    if (cause) return { line: near, path: [], message: cause };
  }
  return { line, path: [], message };
}

// An object with a key in quotes, or a list of them, perhaps behind comments.
const JSON_START = /^[\s[]*(?:\/[/*][^{]*)?\{\s*(?:"|\/[/*])/;

/** Read as YAML, a comment in JSON is a puzzling fault at best, and at worst part of a value. */
export function refuseJsonComment(text: string): void {
  if (!JSON_START.test(text)) return;
  let quoted = false;
  for (const { 0: mark, index } of text.matchAll(/\\.|"|(?<!\w:|[*/])\/[/*]/g)) {
    if (mark === '"') quoted = !quoted;
    if (quoted || !mark.startsWith('/')) continue;
    const line = text.slice(0, index).split('\n').length;
    const message = `JSON has no comments; remove this "${mark}" comment`;
    throw new InputError([{ line, path: [], message }]);
  }
}
