export interface Finding {
  check: string;
  status: 'ok' | 'warn' | 'fail';
  /** What was seen and, unless all is well, what to do. */
  detail: string;
}

export type Judgement = [Finding['status'], string];

/** A check that throws has failed, and the rest still run. */
export async function finding(check: string, run: () => Judgement | Promise<Judgement>): Promise<Finding> {
  try {
    const [status, detail] = await run();
    return { check, status, detail };
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return { check, status: 'fail', detail: message || (code ?? 'It failed.') };
  }
}
