import { z } from 'zod';
import { VERSION } from '#engine';
import { problem } from '../common/schemas.js';
import type { Description } from './description.js';

export interface Route extends Description {
  id: string;
  method: string;
  /** With `{name}` for each parameter. */
  path: string;
}

type Schema = z.core.JSONSchema.BaseSchema;

function schemaOf(shape: z.ZodType): Schema {
  const { $schema: _, ...schema } = z.toJSONSchema(shape, {
    io: 'input',
    unrepresentable: 'any',
    // A date can come only from code, and would let anything through.
    override: ({ jsonSchema }) => {
      if (jsonSchema.anyOf)
        jsonSchema.anyOf = jsonSchema.anyOf.filter((one) => Object.keys(one).length > 0);
    },
  });
  return schema;
}

const json = (shape: z.ZodType): object => ({ 'application/json': { schema: schemaOf(shape) } });

function operationOf({
  id,
  path,
  summary,
  query = z.object({}),
  headers = {},
  body,
  result,
  statuses = { 200: 'Success' },
}: Route): object {
  const text = { type: 'string' };
  const { properties = {}, required = [] } = schemaOf(query);
  const answers = Object.entries(statuses).map(([status, description]) => [
    status,
    { description, content: json(result) },
  ]);
  return {
    operationId: id,
    summary,
    tags: [path.split('/')[2]],
    parameters: [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
        name,
        in: 'path',
        required: true,
        schema: text,
      })),
      ...Object.entries(properties).map(([name, schema]) => ({
        name,
        in: 'query',
        required: required.includes(name),
        schema,
      })),
      ...Object.entries(headers).map(([name, description]) => ({
        name,
        in: 'header',
        description,
        schema: text,
      })),
    ],
    requestBody: body && { required: !body.safeParse({}).success, content: json(body) },
    responses: {
      ...(Object.fromEntries(answers) as object),
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

export function documentOf(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes) (paths[route.path] ??= {})[route.method] = operationOf(route);
  return {
    openapi: '3.1.0',
    info: { title: 'cronledger', version: VERSION },
    security: [{ token: [] }, {}],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      responses: {
        Problem: {
          description: 'A refusal or a failure',
          content: { 'application/problem+json': { schema: schemaOf(problem) } },
        },
      },
    },
  };
}
