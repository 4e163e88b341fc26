import { posix } from 'node:path';
import { Injectable, RequestMethod, type Type } from '@nestjs/common';
import { METHOD_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';
import { DiscoveryService, MetadataScanner, Reflector } from '@nestjs/core';
import { descriptionOf } from './description.js';
import { documentOf, type Route } from './document.js';

/** Makes the OpenAPI document from the controllers, in the order that their routes are tried. */
@Injectable()
export class OpenApiService {
  #document: object | undefined;

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
    private readonly reflector: Reflector,
  ) {}

  document(): object {
    return (this.#document ??= documentOf(
      this.discovery.getControllers().flatMap(({ metatype }) => this.#routesOf(metatype as Type)),
    ));
  }

  #routesOf(controller: Type): Route[] {
    const prototype = controller.prototype as Record<string, Type>;
    return this.scanner.getAllMethodNames(prototype).flatMap((id) => {
      const [handler, description] = [prototype[id], descriptionOf(controller, id)];
      if (!handler || !description) return [];
      const method = RequestMethod[this.reflector.get<RequestMethod>(METHOD_METADATA, handler)];
      const parts = this.reflector.getAll<string[]>(PATH_METADATA, [controller, handler]);
      const path = posix.join('/', ...parts, '.').replaceAll(/[*:](\w+)/g, '{$1}');
      return { ...description, id, method: method.toLowerCase(), path };
    });
  }
}
