import * as fc from "fast-check";

export interface Target<Input> {
  inputs: fc.Arbitrary<Input>;
  /** Says in a word or two how the input ended. A throw is a problem. */
  take(input: Input): string | Promise<string>;
}

export interface Finding {
  problem: string;
  /** The shortest input that showed it. */
  input: string;
  count: number;
}

export interface Report {
  /** How many inputs ended in each way, which shows how deep they got. */
  outcomes: Record<string, number>;
  findings: Finding[];
}

const SAMPLE_SIZE = 500;
const HANG_SECONDS = 30;

/** The same seed and count give the same inputs, but for ports, keys and times. */
export async function fuzz<Input>(
  target: Target<Input>,
  count: number,
  seed: number,
): Promise<Report> {
  const outcomes: Record<string, number> = {};
  const findings = new Map<string, Finding>();
  for (let done = 0; done < count; done += SAMPLE_SIZE) {
    const settings = {
      seed: seed * 1_000_003 + done,
      numRuns: Math.min(SAMPLE_SIZE, count - done),
    };
    for (const input of await fc.sample(fc.noBias(target.inputs), settings)) {
      try {
        const outcome = await withDeadline(target.take(input));
        outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      } catch (error) {
        const problem = error instanceof Error ? error.stack ?? error.message : String(error);
        // The opening words and the place tell one problem from another; the rest may quote the
        // input.
        const kind = problem.slice(0, 50) + /\n\s+at .*/.exec(problem)?.[0];
        const text = JSON.stringify(input);
        const known = findings.get(kind);
        const shortest = known && known.input.length <= text.length
          ? known
          : { problem, input: text };
        findings.set(kind, { ...shortest, count: (known?.count ?? 0) + 1 });
      }
    }
  }
  return { outcomes, findings: [...findings.values()] };
}

function withDeadline(outcome: string | Promise<string>): Promise<string> {
  let timer: ReturnType<typeof setTimeout>;
  return new Promise<string>((resolve, reject) => {
    timer = setTimeout(
      () => reject(new Error(`No answer within ${HANG_SECONDS} s`)),
      HANG_SECONDS * 1000,
    );
    Promise.resolve(outcome).then(resolve, reject);
  }).finally(() => clearTimeout(timer));
}

/**
 * The engine's own words for a mistake in our code. In a message for a user, they mean that a catch
 * has hidden one.
 */
const ENGINE_WORDS =
  /Cannot read propert|Cannot convert \w+ |is not a function|is not iterable|Cannot destructure|call stack size|Cannot use 'in'/;

export function requireOwnWords(message: string): void {
  const mistake = ENGINE_WORDS.exec(message);
  if (mistake) {
    throw new Error(
      `${message.slice(mistake.index, mistake.index + 80)} reached a user, in: ` +
        `${message.slice(0, 300)}`,
    );
  }
}
