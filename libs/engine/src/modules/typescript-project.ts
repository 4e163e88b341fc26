import type TypeScript from 'typescript';
import { packageRequire } from '../package-require.js';
import { type ProjectConfig, readConfig } from './typescript-options.js';

// Only standard decorators are given a context.
const STANDARD_DECORATOR = /DecoratorContext\b/;

/**
 * Compiles a module's TypeScript files together, without checking them. Decorator metadata and
 * `const enum` need the types of the files that are imported.
 */
export class TypeScriptProject {
  readonly #ts = packageRequire('compiling a module')('typescript') as typeof TypeScript;
  readonly #config: ProjectConfig;
  readonly #host: TypeScript.CompilerHost;
  #program: TypeScript.Program | undefined;

  constructor(module: string, readFile: (path: string) => string | undefined) {
    const fileExists = (path: string): boolean => readFile(path) !== undefined;
    this.#config = readConfig(this.#ts, module, { readFile, fileExists });
    this.#host = Object.assign(this.#ts.createCompilerHost(this.#config.options), {
      readFile,
      // Reading the types of packages would take seconds. Their classes are looked up at run time.
      fileExists: (path: string) => !path.includes('/node_modules/') && fileExists(path),
    });
  }

  /** An ES module and its source map. A syntax error names its file, line and column. */
  emit(path: string): { code: string; map: string } {
    const program = this.#program?.getSourceFile(path) ? this.#program : this.#read(path);
    const file = program.getSourceFile(path);
    if (!file) throw new Error(`${path} is not a file that TypeScript compiles`);
    const [problem] = program.getSyntacticDiagnostics(file);
    if (problem) {
      const { line, character } = file.getLineAndCharacterOfPosition(problem.start);
      const message = this.#ts.flattenDiagnosticMessageText(problem.messageText, '\n');
      throw new SyntaxError(`${path}:${line + 1}:${character + 1}: ${message}`);
    }
    const output = { code: '', map: '{"mappings":""}' };
    program.emit(file, (name, text) => (output[name.endsWith('.map') ? 'map' : 'code'] = text));
    return output;
  }

  #read(path: string): TypeScript.Program {
    const { found, options, declarations } = this.#config;
    const create = (more: TypeScript.CompilerOptions): TypeScript.Program =>
      this.#ts.createProgram([path, ...declarations], { ...options, ...more }, this.#host);
    const program = create({});
    const standard =
      !found && program.getSourceFiles().some(({ text }) => STANDARD_DECORATOR.test(text));
    return (this.#program = standard ? create({ experimentalDecorators: false }) : program);
  }
}
