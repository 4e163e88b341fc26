import ICAL from 'ical.js';
import { InputError, quote } from '#core';

export interface Property {
  /** In upper case, as are the names of components. */
  name: string;
  /** By name in lower case. */
  parameters: Record<string, string | undefined>;
  /** What its VALUE parameter says, in lower case. */
  type: string;
  value: string;
  line: number;
}

export class Component {
  readonly properties: Property[] = [];
  readonly components: Component[] = [];

  constructor(
    readonly name: string,
    readonly line: number,
  ) {}

  all(name: string): Property[] {
    return this.properties.filter((property) => property.name === name);
  }

  first(name: string): Property | undefined {
    return this.properties.find((property) => property.name === name);
  }
}

// Knowing no value types, ical.js leaves each value as it was typed, unchecked and unaltered.
const AS_TYPED = { value: {}, param: {}, property: {}, propertyGroups: false };

const MAX_DEPTH = 10;

export function refusal({ line }: { line?: number }, message: string): InputError {
  return new InputError([{ line, path: [], message }]);
}

/** Every component of the file, at any depth. ical.js's own tree has no line numbers. */
export function parseComponents(text: string): Component[] {
  const all: Component[] = [];
  const open: Component[] = [];
  for (const property of propertiesIn(text)) {
    const [parent, name] = [open.at(-1), property.value.toUpperCase()];
    if (property.name === 'BEGIN') {
      const component = new Component(name, property.line);
      parent?.components.push(component);
      all.push(component);
      if (open.push(component) > MAX_DEPTH)
        throw refusal(property, `components nest at most ${MAX_DEPTH} deep`);
    } else if (!parent) throw refusal(property, 'expected BEGIN:VCALENDAR');
    else if (property.name !== 'END') parent.properties.push(property);
    else if (name === parent.name) open.pop();
    else throw refusal(property, `expected the END of ${quote(parent.name)}`);
  }
  const unended = open.at(-1);
  if (unended) throw refusal(unended, `${quote(unended.name)} has no END; is the file cut short?`);
  return all;
}

/** A line that begins with a blank continues the one before it. */
function* propertiesIn(text: string): Generator<Property> {
  let current = { text: '', line: 0 };
  for (const [index, line] of text.split('\n').entries()) {
    if (line.trim() === '') continue;
    if (current.text !== '' && /^[ \t]/.test(line)) current.text += line.slice(1);
    else {
      if (current.text !== '') yield parseProperty(current);
      current = { text: line.trimStart(), line: index + 1 };
    }
  }
  if (current.text !== '') yield parseProperty(current);
}

function parseProperty({ text, line }: { text: string; line: number }): Property {
  // ical.js takes BEGIN and END as orders to its own tree.
  const [, edge, component = ''] = /^(BEGIN|END):(.*)/i.exec(text) ?? [];
  try {
    const [name, parameters, type, value] = (
      edge ? [edge, {}, '', component] : ICAL.parse.property(text, AS_TYPED)
    ) as [string, Property['parameters'], string, string];
    return { name: name.trim().toUpperCase(), parameters, type, value: value.trim(), line };
  } catch {
    throw refusal({ line }, `expected NAME:value, got ${quote(text)}`);
  }
}
