import { HttpException } from '@nestjs/common';
import type { Problem } from '#runtime/application';

/** A refusal that is about HTTP. What is about the ledger is a `CronledgerError`. */
export class ProblemException extends HttpException {
  constructor(readonly problem: Problem) {
    super(problem.detail, problem.status);
  }
}
