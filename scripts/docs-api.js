// Writes docs/reference/api from the public types and their doc comments. --check only compares.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { slug } from 'github-slugger';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { exported } from './api/exports.js';
import { PAGES } from './api/pages.js';
import { problems, sectionOf } from './api/section.js';

const FOLDER = 'docs/reference/api';
const NOTE = '<!-- Written by `npm run docs:api`. Edit the doc comments in the source. -->';
const style = await resolveConfig(`${FOLDER}/README.md`);

const pageOf = ({ node }) =>
  PAGES.findLast(({ source }) =>
    source.test(
      node
        .getSourceFile()
        .fileName.split(/(?=\/libs\/)/)
        .at(-1),
    ),
  );
const linkTo = (item) => `[\`${item.name}\`](${pageOf(item).file}#${slug(item.name)})`;
const links = (symbols) => [...symbols].map((symbol) => linkTo(exported.get(symbol))).join(', ');

const typescript = async (code, printWidth = style.printWidth) =>
  (await format(code, { ...style, printWidth, parser: 'typescript' })).trim();

/** Prettier formats only whole declarations, so a member is put inside one and taken out again. */
async function member(code, printWidth) {
  const lines = (await typescript(`declare class X { ${code} }`, printWidth)).split('\n');
  return lines.slice(1, -1).join('\n').replace(/^ {2}/gm, '');
}

async function field({ code, about }) {
  const line = (await member(code, Infinity)).replace(/\s+/g, ' ').replace(/;$/, '');
  return `- \`${line}\`\\\n  ${about.replace(/\s+/g, ' ')}`;
}

async function render(section, heading) {
  const { name, about, parameters, code, method, bases = [], fields = [], methods = [] } = section;
  const signature = code ? await typescript(code) : method && (await member(method));
  const parts = [
    `${heading} \`${name}\``,
    about,
    signature && `\`\`\`ts\n${signature}\n\`\`\``,
    parameters && `Type parameters: \`${parameters.join('`, `')}\`.`,
    bases.length > 0 && `It also has every field of ${links(bases)}.`,
    (await Promise.all(fields.map(field))).join('\n'),
    section.uses.size > 0 && `See ${links(section.uses)}.`,
    ...(await Promise.all(methods.map((one) => render(one, `${heading}#`)))),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** Functions first, then classes, then types, each in the order of their names. */
function itemsOn(page) {
  const rank = ({ node }) =>
    ts.isFunctionDeclaration(node) ? 0 : ts.isClassDeclaration(node) ? 1 : 2;
  return [...exported.values()]
    .filter((item) => pageOf(item) === page)
    .sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name, 'en'));
}

async function renderPage(page) {
  const items = itemsOn(page);
  const sections = await Promise.all(items.map((item) => render(sectionOf(item), '##')));
  const [entry] = items[0].entries;
  const shared = [...exported.values()].filter(({ entries }) => entries.indexOf(entry) > 0);
  const also = shared.length > 0 ? `, which also exports ${shared.map(linkTo).join(', ')}` : '';
  const from = `Import these names from \`${entry}\`${also}.`;
  const index = 'The [index](README.md) lists every page of the API reference.';
  return [NOTE, `# ${page.title}`, `${page.about} ${from} ${index}`, ...sections].join('\n\n');
}

const index = [
  NOTE,
  '# API reference',
  'These pages have every function, class and type that the package exports, with its signature. ' +
    'Times in results are ISO strings in UTC unless their type is `Date`.',
  ...PAGES.flatMap((page) => [
    `## [${page.title}](${page.file})`,
    page.about,
    itemsOn(page).map(linkTo).join(', '),
  ]),
].join('\n\n');

const files = new Map([['README.md', index]]);
for (const page of PAGES) files.set(page.file, await renderPage(page));

const check = process.argv.includes('--check');
if (!check) {
  rmSync(FOLDER, { recursive: true, force: true });
  mkdirSync(FOLDER);
}
for (const file of new Set([...files.keys(), ...readdirSync(FOLDER)])) {
  const path = `${FOLDER}/${file}`;
  const text = await format(files.get(file) ?? '', { ...style, parser: 'markdown' });
  if (!check) writeFileSync(path, text);
  else if (!existsSync(path) || readFileSync(path, 'utf8') !== text) {
    problems.add(`${path} is out of date; run \`npm run docs:api\``);
  }
}

for (const problem of problems) console.error(problem);
if (problems.size > 0) process.exitCode = 1;
