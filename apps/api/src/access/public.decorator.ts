import { Reflector } from '@nestjs/core';

/** Lets a controller's requests past the guards of access. */
export const Public = Reflector.createDecorator<undefined, true>({ transform: () => true });
