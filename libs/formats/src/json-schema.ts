import { z } from 'zod';
import { FILE_SHAPES } from '#core';
import { DESCRIPTIONS } from './descriptions.js';

type Schema = z.core.JSONSchema.BaseSchema;

const SCALAR = { type: ['string', 'number', 'boolean'] } as unknown as Schema;

const ref = (name: string): Schema => ({ $ref: `#/definitions/${name}` });

/** The forms that the reader takes before a field's own check sees it. */
const WIDER: Record<string, (schema: Schema) => Schema> = {
  command: () => ({ anyOf: [SCALAR, { type: 'array', items: SCALAR, minItems: 1 }] }),
  labels: () => ({ type: 'object', additionalProperties: SCALAR }),
  env: (schema) => ({
    type: 'object',
    additionalProperties: { anyOf: [SCALAR, schema.additionalProperties as Schema] },
  }),
  only: (schema) => ({ anyOf: [schema, schema.items as Schema] }),
  except: (schema) => ({ anyOf: [schema, schema.items as Schema] }),
  failurePolicy: (schema) => ({ anyOf: [schema, schema.properties?.rules as Schema] }),
  onExitCodes: (schema) => ({ anyOf: [schema, schema.properties?.values as Schema] }),
  onOpen: () => ({ allOf: [ref('job')] }),
  onClose: () => ({ allOf: [ref('job')] }),
};

function schemaOf(shape: z.ZodType): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(shape, {
    io: 'input',
    target: 'draft-7',
    unrepresentable: 'any',
  });
  return widen(schema, true);
}

function widen(schema: Schema, described = false): Schema {
  const properties = Object.entries(schema.properties ?? {}).map(
    ([name, given]): [string, Schema] => {
      const field = widen(given as Schema);
      return [
        name,
        {
          ...(described && { description: DESCRIPTIONS[name] }),
          ...(WIDER[name]?.(field) ?? field),
        },
      ];
    },
  );
  return {
    ...schema,
    ...(schema.properties && { properties: Object.fromEntries(properties) }),
    ...(schema.items && { items: widen(schema.items as Schema) }),
    // A date can come only from code, and a file's schema would take anything for it.
    ...(schema.anyOf && {
      anyOf: schema.anyOf.filter((one) => Object.keys(one).length > 0).map((one) => widen(one)),
    }),
  };
}

/** The native file's JSON Schema, made from the checks that the reader itself uses. */
export function jsonSchema(): object {
  const { schedule, job, calendar, window } = FILE_SHAPES;
  const section = (name: string): Schema => ({
    description: DESCRIPTIONS[`${name}s`],
    type: 'object',
    additionalProperties: ref(name),
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'cronledger schedule file',
    type: 'object',
    properties: {
      $schema: { type: 'string' },
      ...Object.fromEntries(Object.keys(FILE_SHAPES).map((name) => [`${name}s`, section(name)])),
    },
    additionalProperties: false,
    definitions: {
      schedule: schemaOf(schedule),
      job: schemaOf(job),
      calendar: schemaOf(calendar.extend({ ics: z.optional(z.string()) })),
      window: schemaOf(window),
    },
  };
}
