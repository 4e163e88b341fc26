// One section of the reference: a declaration's text, its doc comment, and the types that it names.
import { relative } from 'node:path';
import ts from 'typescript';
import { checker, exported, isShown, namedBy, shapeOf } from './exports.js';

/** What keeps the reference from being complete, each with its file and line. */
export const problems = new Set();

function report(node, problem) {
  const file = node.getSourceFile();
  const { line } = file.getLineAndCharacterOfPosition(node.getStart());
  problems.add(`${relative('.', file.fileName)}:${line + 1}: ${problem}`);
}

function describe(node, name) {
  const comment = ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc)?.comment;
  if (!comment) report(node, `${name} has no doc comment`);
  return ts.getTextOfJSDocComment(comment) ?? '';
}

/** A union of strings is spelled out, as it is often computed from a constant that users cannot see. */
function literalsOf(node) {
  const type = checker.getTypeAtLocation(node);
  if (!type.isUnion() || !type.types.every((part) => part.isStringLiteral())) return undefined;
  const literals = type.types.map(({ value }) => `'${value}'`);
  return literals.sort().join(' | ');
}

const { AsteriskToken, AsyncKeyword, Block, Decorator, ExportKeyword, JSDoc } = ts.SyntaxKind;
const OMITTED = new Set([AsteriskToken, AsyncKeyword, Block, Decorator, ExportKeyword, JSDoc]);

/** A node's source, without bodies or comments. Adds the public types that it names to `uses`. */
function print(node, uses) {
  if (OMITTED.has(node.kind)) return '';
  if (ts.isParameter(node) && node.initializer) {
    const name = ts.isIdentifier(node.name) ? node.name.text : 'options';
    return `${name}?: ${typeOf(node, uses)}`;
  }
  const computed = ts.isIndexedAccessTypeNode(node) || ts.isTypeOperatorNode(node);
  if (computed && literalsOf(node)) return literalsOf(node);
  const symbol = namedBy(node);
  if (exported.has(symbol)) {
    uses.add(symbol);
    const given = node.typeArguments?.map((type) => print(type, uses)).join(', ');
    return exported.get(symbol).name + (given ? `<${given}>` : '');
  }
  if (symbol) {
    const [alias] = symbol.declarations;
    const local = !(ts.getCombinedModifierFlags(alias) & ts.ModifierFlags.Export);
    if (local && alias.type && !alias.typeParameters) return `(${print(alias.type, uses)})`;
    report(node, `no entry exports the type ${symbol.name}`);
  }
  const children = node.getChildren();
  if (children.length === 0) return node.getText();
  return children.map((child) => print(child, uses)).join(' ');
}

const typeOf = (node, uses) =>
  node.type ? print(node.type, uses) : checker.typeToString(checker.getTypeAtLocation(node));

function printMember({ node, alternatives = [], optional }, uses) {
  if (ts.isMethodSignature(node)) return print(node, uses);
  const types = new Set([node, ...alternatives].map((one) => typeOf(one, uses)));
  return `${node.name.getText()}${optional ? '?' : ''}: ${[...types].join(' | ')}`;
}

function fieldsOf(members, owner, uses) {
  return members.map((member) => ({
    code: printMember(member, uses),
    about: describe(member.node, `${owner}.${member.node.name.getText()}`),
  }));
}

/** How a program reaches an instance: `ledger.runs` for a property of the ledger. */
function instanceName(name) {
  const ledger = [...exported.values()].find((item) => item.name === 'Ledger');
  const holder = ledger.node.members
    .filter(ts.isPropertyDeclaration)
    .filter(isShown)
    .find((member) => member.type?.getText() === name);
  return holder ? `ledger.${holder.name.text}` : name.replace(/^./, (first) => first.toLowerCase());
}

function methodSection(node, owner) {
  const uses = new Set();
  const isStatic = ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Static;
  const key = node.name.getText().replace(/^(?!\[)/, '.');
  const name = (isStatic ? owner : instanceName(owner)) + key;
  return { name, about: describe(node, name), method: print(node, uses), uses };
}

/** Overloads share a section, which leaves out their implementation. */
function methodSections(methods, owner) {
  const namesakes = (method) =>
    methods.filter(({ name }) => name.getText() === method.name.getText());
  return methods
    .filter((method) => namesakes(method)[0] === method)
    .map((first) => {
      const signatures = first.body ? [first] : namesakes(first).filter(({ body }) => !body);
      const sections = signatures.map((signature) => methodSection(signature, owner));
      return {
        name: sections[0].name,
        about: sections.map(({ about }) => about).join('\n\n'),
        method: sections.map(({ method }) => method).join(';\n'),
        uses: new Set(sections.flatMap(({ uses }) => [...uses])),
      };
    });
}

function classParts(name, node, uses) {
  const members = node.members.filter((member) => member.name && isShown(member));
  const constructor = node.members.filter(ts.isConstructorDeclaration).find(isShown);
  const parameters = constructor?.parameters ?? [];
  const properties = [
    ...parameters.filter((one) => ts.isParameterPropertyDeclaration(one, one.parent)),
    ...members.filter((member) => !ts.isMethodDeclaration(member) && member.name.text !== 'name'),
  ].filter(isShown);
  const asFields = properties.map((one) => ({ node: one, optional: one.questionToken }));
  const given = parameters.map((one) => print(one, uses).replace('readonly ', '')).join(', ');
  return {
    method: constructor && `constructor(${given})`,
    fields: fieldsOf(asFields, name, uses),
    methods: methodSections(members.filter(ts.isMethodDeclaration), name),
  };
}

function partsOf(name, node, uses) {
  if (ts.isClassDeclaration(node)) return classParts(name, node, uses);
  if (ts.isFunctionDeclaration(node)) return { code: print(node, uses) };
  if (ts.isVariableDeclaration(node))
    return { code: `declare const ${printMember({ node }, uses)}` };
  const shape = shapeOf(node);
  if (shape) return { bases: shape.bases, fields: fieldsOf(shape.fields, name, uses) };
  return { code: literalsOf(node) ? `type ${name} = ${literalsOf(node)}` : print(node, uses) };
}

export function sectionOf({ name, node }) {
  const uses = new Set();
  const parts = partsOf(name, node, uses);
  const parameters = !parts.code && node.typeParameters?.map((one) => print(one, uses));
  return { name, about: describe(node, name), parameters, uses, ...parts };
}
