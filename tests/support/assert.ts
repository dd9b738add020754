/** The part of `@std/assert` that flowgate uses, for the import map that has only npm. */
import nodeAssert from "node:assert/strict";

type ErrorClass<E extends Error> = abstract new (...parameters: never[]) => E;

export function assert(condition: unknown, message?: string): asserts condition {
  nodeAssert.ok(condition, message ?? "Expected a truthy value");
}

export function assertFalse(condition: unknown, message?: string): void {
  nodeAssert.ok(!condition, message ?? "Expected a falsy value");
}

export function assertEquals<T>(actual: T, expected: T, message?: string): void {
  if (message === undefined) nodeAssert.deepEqual(actual, expected);
  else {
    nodeAssert.deepEqual(
      actual,
      expected,
      `${message}: got ${Deno.inspect(actual)}, not ${Deno.inspect(expected)}`,
    );
  }
}

export function assertNotEquals<T>(actual: T, unwanted: T, message?: string): void {
  nodeAssert.notDeepEqual(
    actual,
    unwanted,
    message ?? `Expected anything but ${Deno.inspect(unwanted)}`,
  );
}

export function assertMatch(actual: string, expected: RegExp, message = "Unexpected text"): void {
  nodeAssert.match(
    actual,
    expected,
    `${message}: ${Deno.inspect(actual)} does not match ${expected}`,
  );
}

export function assertStringIncludes(
  actual: string,
  expected: string,
  message = "Unexpected text",
): void {
  assert(
    actual.includes(expected),
    `${message}: ${Deno.inspect(actual)} does not include ${Deno.inspect(expected)}`,
  );
}

export function assertThrows<E extends Error>(
  action: () => unknown,
  errorClass?: ErrorClass<E>,
  text?: string,
): E {
  try {
    action();
  } catch (error) {
    return expectedError(error, errorClass, text);
  }
  nodeAssert.fail("Expected the function to throw");
}

export function assertRejects<E extends Error>(
  action: () => PromiseLike<unknown>,
  errorClass?: ErrorClass<E>,
  text?: string,
): Promise<E> {
  return Promise.resolve(action()).then(
    () => nodeAssert.fail("Expected the function to reject"),
    (error: unknown) => expectedError(error, errorClass, text),
  );
}

function expectedError<E extends Error>(
  error: unknown,
  errorClass?: ErrorClass<E>,
  text?: string,
): E {
  if (errorClass) {
    assert(error instanceof errorClass, `Expected ${errorClass.name}, got ${Deno.inspect(error)}`);
  }
  if (text !== undefined) assertStringIncludes((error as E).message, text);
  return error as E;
}
