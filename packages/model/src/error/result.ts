import { type Either, isLeft as isLeftEither, isRight as isRightEither, left, right } from "fp-ts/Either";
import { DeploywrightError } from "./error.js";

/** What a pure function that can fail returns: an fp-ts Either. */
export type Result<A> = Either<DeploywrightError, A>;

/** Whether a result failed; the error is its `left`. */
export const isLeft: typeof isLeftEither = isLeftEither;

/** Whether a result succeeded; the value is its `right`. */
export const isRight: typeof isRightEither = isRightEither;

/** The value of a result. Throws its error if it failed. */
export function unwrap<A>(result: Result<A>): A {
  if (isLeft(result)) throw result.left;
  return result.right;
}

/** Runs internals, which throw, behind a public function, which does not. Any other error is a bug and escapes. */
export function attempt<A>(work: () => A): Result<A> {
  try {
    return right(work());
  } catch (error) {
    if (error instanceof DeploywrightError) return left(error);
    throw error;
  }
}
