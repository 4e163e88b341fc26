import { InputError, type Problem, quote } from '#core';
import { UNRENDERED } from './template.js';
import { DAMAGED } from './text.js';

// YAML takes a leading * for an alias and reserves a leading @.
const UNQUOTED_CRON =
  /(?:\b(?:cron|schedule|start|end)\s*:\s+\[?|^\s*-\s+)\s*((?:\*[\s/,]|@).*?)\s*(?:,\s*\w+\s*:|[\]}]|\s#|$)/;

export const JSON_COMMENT = 'JSON has no comments; remove this one';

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
  const causes: typeof CAUSES = isJson ? [[/^\s*\/[/*]/, JSON_COMMENT]] : CAUSES;
  for (const near of [line, line - 1, line + 1]) {
    const cause = causes.find(([pattern]) => pattern.test(lineText(near)))?.[1];
    if (cause) return { line: near, path: [], message: cause };
  }
  return { line, path: [], message };
}

// Text in quotes, then the comments of YAML and of JavaScript.
const STRING_OR_COMMENT = /"[^"\\]*(?:\\.[^"\\]*)*"?|(?<!\S)#.*|\/\/.*|\/\*[^]*?(?:\*\/|$)/g;

/**
 * Refuses a document that would be JSON but for its comments. Read as YAML, such a comment is a
 * puzzling fault at best, and at worst part of a value. Any other document may mean its slashes.
 */
export function refuseJsonComment(text: string, lineAt: (offset: number) => number): void {
  let start = 0;
  for (const document of text.split(/(?<=^---)(?=\s)|^(?=---\s)/m)) {
    const at = commentInJson(document);
    if (at !== undefined)
      throw new InputError([{ line: lineAt(start + at), path: [], message: JSON_COMMENT }]);
    start += document.length;
  }
}

function commentInJson(text: string): number | undefined {
  if (!/^\s*[[{/#]/.test(text) || !/\/[/*]/.test(text)) return undefined;
  let first: number | undefined;
  try {
    const json = text.replace(STRING_OR_COMMENT, (found, offset: number) => {
      if (found.startsWith('/')) first ??= offset;
      return found.startsWith('"') ? '""' : ' ';
    });
    // Editors that allow comments allow a last comma too.
    if (first !== undefined) JSON.parse(json.replace(/,(?=\s*[\]}])/g, ''));
    return first;
  } catch {
    return undefined;
  }
}

/** Whether a key without quotes is really a comment, and the key in quotes that followed it. */
export function isCommentAndKey(key: string): boolean {
  return /^\/(?:\/|\*.*\*\/)/s.test(key) && /(["'])[^"']*\1$/.test(key);
}
