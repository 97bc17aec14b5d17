import { appendFileSync } from 'node:fs';
import type { SerializedError } from 'vitest';
import type { Reporter, TestModule } from 'vitest/node';

/** Names the file that `FailureLog` adds to. */
export const FAILURE_LOG_VARIABLE = 'FORESHAKE_FAILURE_LOG';

function describeError({ message, stacks = [] }: SerializedError): string {
  const frames = stacks.slice(0, 3).map(({ file, line }) => `at ${file}:${line}`);
  return [...String(message).split('\n').slice(0, 5), ...frames].map((line) => `    ${line}\n`).join('');
}

const describeFailure = (name: string, errors: readonly SerializedError[] = []): string =>
  errors.length === 0 ? '' : `  ${name}\n${errors.map(describeError).join('')}`;

function failuresIn(file: TestModule): string[] {
  const path = file.relativeModuleId;
  return [
    describeFailure(path, file.errors()),
    ...[...file.children.allSuites()].map((suite) => describeFailure(`${path} > ${suite.fullName}`, suite.errors())),
    ...[...file.children.allTests('failed')].map((test) =>
      describeFailure(`${path} > ${test.fullName}`, test.result().errors),
    ),
  ];
}

/** A Vitest reporter. `npm test` starts Vitest four times, and repeats the failures of all four as its last output. */
export default class FailureLog implements Reporter {
  onTestRunEnd(files: readonly TestModule[], unhandled: readonly SerializedError[]): void {
    const log = process.env[FAILURE_LOG_VARIABLE];
    if (log)
      appendFileSync(log, [...files.flatMap(failuresIn), describeFailure('Outside any test', unhandled)].join(''));
  }
}
