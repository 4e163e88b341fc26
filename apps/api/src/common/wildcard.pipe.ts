import { type ArgumentMetadata, Injectable, type PipeTransform } from '@nestjs/common';

// Clients take `.` and `..` out of a path, even encoded, so these two come after a tab. No name has one.
const ESCAPED_DOTS = /^\t(?=\.\.?$)/;

/** A name may hold slashes, encoded or not, so a path has it as `*name`, which Express splits. */
@Injectable()
export class WildcardPipe implements PipeTransform {
  transform(value: unknown, { type }: ArgumentMetadata): unknown {
    if (type !== 'param') return value;
    const name: unknown = Array.isArray(value) ? value.join('/') : value;
    return typeof name === 'string' ? name.replace(ESCAPED_DOTS, '') : name;
  }
}
