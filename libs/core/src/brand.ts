/**
 * Makes `instanceof` accept instances of the same class in another copy of this package, as a handler
 * module may load a different one from the command line. Subclasses keep the ordinary rule.
 */
export function brand(type: abstract new (...args: never[]) => object, name: string): void {
  const mark = Symbol.for(`cronledger.${name}`);
  Object.defineProperty(type.prototype, mark, { value: true });
  Object.defineProperty(type, Symbol.hasInstance, {
    value(this: unknown, value: unknown): boolean {
      return this === type
        ? mark in Object(value)
        : Function.prototype[Symbol.hasInstance].call(this, value);
    },
  });
}
