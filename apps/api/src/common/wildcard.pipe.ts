import { type ArgumentMetadata, Injectable, type PipeTransform } from '@nestjs/common';

/** A name may hold slashes, encoded or not, so a path has it as `*name`, which Express splits. */
@Injectable()
export class WildcardPipe implements PipeTransform {
  transform(value: unknown, { type }: ArgumentMetadata): unknown {
    return type === 'param' && Array.isArray(value) ? value.join('/') : value;
  }
}
