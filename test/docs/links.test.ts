import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import GithubSlugger from 'github-slugger';
import { marked } from 'marked';
import { expect, test } from 'vitest';

const PAGES = [
  'README.md',
  ...readdirSync('docs', { recursive: true })
    .filter((name) => name.endsWith('.md'))
    .map((name) => join('docs', name)),
];

const textOf = (token) => token.tokens?.map(textOf).join('') ?? token.text;

/** A page's links and images, and the anchors that GitHub gives its headings. */
function read(markdown) {
  const slugger = new GithubSlugger();
  const page = { links: [], anchors: [] };
  marked.walkTokens(marked.lexer(markdown), (token) => {
    if (token.type === 'link' || token.type === 'image') page.links.push(token.href);
    if (token.type === 'heading') page.anchors.push(slugger.slug(textOf(token)));
  });
  return page;
}

const pages = new Map(PAGES.map((path) => [path, read(readFileSync(path, 'utf8'))]));

function brokenLinks(from, links) {
  return links.filter((link) => {
    if (URL.canParse(link)) return false;
    const [file, anchor] = link.split('#').map(decodeURIComponent);
    const path = file ? join(dirname(from), file) : from;
    return anchor ? !pages.get(path)?.anchors.includes(anchor) : !existsSync(path);
  });
}

test('every relative link in the README and the manual reaches a file and its heading', () => {
  const broken = [...pages].flatMap(([path, { links }]) =>
    brokenLinks(path, links).map((link) => `${path}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test("the manual's contents list every page", () => {
  const listed = ['docs/README.md', 'docs/reference/api/README.md'].flatMap((index) =>
    pages.get(index).links.map((link) => join(dirname(index), link.split('#')[0])),
  );
  expect(PAGES.filter((page) => !listed.includes(page))).toEqual(['README.md', 'docs/README.md']);
});

test('a missing file, heading or image is found, also inside a table', () => {
  const { links } = read(`
[good](README.md#cronledger), [outside](https://example.com/#none), \`[code](none.md)\`

| [file](none.md) | [heading](#none) |
| --------------- | ---------------- |
| ![image](none.png) | |
`);
  expect(brokenLinks('README.md', links)).toEqual(['none.md', '#none', 'none.png']);
});
