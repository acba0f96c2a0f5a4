/** A fault that only the user can mend. Its message names the cause and the next step; it is never retried. */
export class UserError extends Error {}

/** The file is not of the kind that the reader takes. In a folder or glob it is skipped and listed. */
export class WrongFormat extends UserError {}

/** An input is no longer what the plan saw, so the stage plans again. */
export class InputChanged extends UserError {}

/** A fault that passes by itself. It is retried without limit, after `delayMs` where that is known. */
export class PassingFault extends Error {
  constructor(
    message: string,
    readonly delayMs?: number,
  ) {
    super(message);
  }
}

export const errorCode = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | null)?.code;

export const errorMessage = (error: unknown): string => (error instanceof Error ? error.message : String(error));
