import { Controller, Get, Query } from '@nestjs/common';
import { z } from 'zod';
import { is, loadZone, parseEnd, parseInstant, toIso, within } from '#core';
import { time } from '../common/schemas.js';
import { ZodPipe } from '../common/zod.pipe.js';
import { Operation } from '../openapi/operation.decorator.js';

const query = is.strict({
  text: is.text,
  timeZone: z.optional(is.text),
  bound: z.optional(z.enum(['start', 'end'])),
});

@Controller('v1/time')
export class TimeController {
  @Get()
  @Operation({
    summary: 'Read a date and time as someone typed it, in a zone',
    result: z.object({ at: time }),
  })
  readTime(
    @Query(new ZodPipe(query)) { text, timeZone = 'UTC', bound }: z.output<typeof query>,
  ): Promise<{ at: string }> {
    const zone = within(['timeZone'], () => loadZone(timeZone));
    const at = bound === 'end' ? parseEnd(text, zone) : parseInstant(text, zone).at;
    return Promise.resolve({ at: toIso(at) });
  }
}
