// What the package's entries export, as the TypeScript compiler sees it.
import ts from 'typescript';

const ENTRIES = {
  cronledger: 'libs/engine/src/public.ts',
  'cronledger/nestjs': 'libs/nestjs/src/index.ts',
  'cronledger/testing': 'libs/testing/src/index.ts',
};

const { options } = ts.getParsedCommandLineOfConfigFile('tsconfig.json', {}, ts.sys);
const program = ts.createProgram(Object.values(ENTRIES), options);

export const checker = program.getTypeChecker();

const unalias = (symbol) =>
  symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;

export const isOurs = (node) => !node.getSourceFile().fileName.includes('/node_modules/');

/** By symbol: its public name, its declaration and the entries that export it. */
export const exported = new Map();

for (const [entry, path] of Object.entries(ENTRIES)) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(path));
  for (const alias of checker.getExportsOfModule(module)) {
    const symbol = unalias(alias);
    const [node] = symbol.declarations;
    if (!exported.has(symbol)) exported.set(symbol, { name: alias.name, node, entries: [] });
    exported.get(symbol).entries.push(entry);
  }
}

/** The type of ours that a node names, if it names one. */
export function namedBy(node) {
  if (!ts.isTypeReferenceNode(node) && !ts.isExpressionWithTypeArguments(node)) return undefined;
  const found = checker.getSymbolAtLocation(node.typeName ?? node.expression);
  const symbol = found && unalias(found);
  const declared = symbol?.declarations?.[0];
  return declared && isOurs(declared) && !ts.isTypeParameterDeclaration(declared)
    ? symbol
    : undefined;
}

/** `@internal` also strips a member from the published types. `@hidden` only leaves it out here. */
export const isShown = (node) =>
  isOurs(node) &&
  !(node.name && ts.isPrivateIdentifier(node.name)) &&
  !(ts.getCombinedModifierFlags(node) & ts.ModifierFlags.NonPublicAccessibilityModifier) &&
  !ts.getJSDocTags(node).some(({ tagName }) => ['internal', 'hidden'].includes(tagName.text));

/** The public types that a type is built from, through `extends`, `&` and private types. */
function* ancestorsOf(node) {
  const visit = function* (part) {
    const symbol = namedBy(part);
    if (exported.has(symbol)) yield symbol;
    else if (symbol) yield* ancestorsOf(symbol.declarations[0]);
    if (ts.isIntersectionTypeNode(part)) for (const type of part.types) yield* visit(type);
  };
  for (const part of node.heritageClauses?.[0].types ?? [node.type]) if (part) yield* visit(part);
}

/** An object type's fields, with inherited ones. Undefined for a type that is not a plain object. */
function allFieldsOf(node) {
  const type = checker.getTypeAtLocation(node);
  const variants = type.isUnion() ? type.types : [type];
  const isRecord = (variant) =>
    variant.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection) &&
    !checker.isArrayLikeType(variant) &&
    variant.getCallSignatures().length === 0;
  const generic = ts.isTypeAliasDeclaration(node) && node.typeParameters;
  if (generic || !variants.every(isRecord)) return undefined;
  const names = new Set(variants.flatMap((one) => one.getProperties().map(({ name }) => name)));
  const fields = [...names].flatMap((name) => {
    const symbols = variants.map((variant) => variant.getProperty(name));
    const [node, ...alternatives] = symbols.flatMap((symbol) => symbol?.declarations?.[0] ?? []);
    const optional = symbols.some((symbol) => !symbol || symbol.flags & ts.SymbolFlags.Optional);
    return node && isShown(node) ? { node, alternatives, optional } : [];
  });
  return fields.length > 0 ? fields : undefined;
}

/** An object type as the public types that it includes whole, and the fields that it adds. */
export function shapeOf(node) {
  const all = allFieldsOf(node);
  if (!all) return undefined;
  const nodesOf = (symbol) => allFieldsOf(symbol.declarations[0])?.map((field) => field.node) ?? [];
  const bases = [...ancestorsOf(node)].filter((base) =>
    nodesOf(base).every((inherited) => all.some((field) => field.node === inherited)),
  );
  const inherited = new Set(bases.flatMap(nodesOf));
  return { bases, fields: all.filter((field) => !inherited.has(field.node)) };
}
