import { MultiBar, Presets, type SingleBar } from 'cli-progress';
import prettyBytes from 'pretty-bytes';
import prettyMs from 'pretty-ms';
import type { StageProgress } from '../workflows/protocol.js';
import { number, plural, printable, say } from './terminal.js';

const RATE_OVER_MS = 60_000;
const LINE_EVERY_MS = 5000;

export interface Sample extends StageProgress {
  id: string;
  /** Why a step is being retried. */
  waits?: string;
}

export interface Display {
  show(sample: Sample): void;
  stop(): void;
}

type Timed = Sample & { at: number };

export const shareOf = ({ size, total, phase }: StageProgress): number =>
  phase === 'done' ? 1 : total && Math.min(1, size / total);

/** Bytes, rows, rate and time left, from the samples of the last minute, oldest first. */
export function describeProgress(history: Timed[]): string {
  const [then, now] = [history[0]!, history.at(-1)!];
  if (now.phase === 'planning') return now.waits ? `waiting: ${now.waits}` : 'planning';
  const parts = [plural(now.rows, 'row')];
  if (now.bytes > 0 || !now.step) parts.unshift(prettyBytes(now.bytes));
  if (now.step && now.phase === 'reading') parts.unshift(now.step);
  if (now.rejected > 0) parts.push(`${number(now.rejected)} rejected`);
  const ms = now.at - then.at;
  if (now.waits) parts.push(`waiting: ${now.waits}`);
  else if (now.phase !== 'reading') parts.push(now.phase);
  else if (now.size > then.size) {
    const leftMs = ((now.total - now.size) / (now.size - then.size)) * ms;
    if (now.bytes > then.bytes) parts.push(`${prettyBytes(((now.bytes - then.bytes) / ms) * 1000)}/s`);
    parts.push(`${prettyMs(Math.max(leftMs, 1000), { unitCount: 2, secondsDecimalDigits: 0 })} left`);
  }
  return parts.join(', ');
}

/** Bars on a terminal, and plain lines anywhere else. */
export function createDisplay(): Display {
  const histories = new Map<string, Timed[]>();
  const draw = process.stderr.isTTY ? bars() : lines();
  return {
    show(sample) {
      const at = Date.now();
      // Units that were already done arrive in a jump, which is no measure of speed.
      const isComparable = (old: Timed): boolean =>
        old.at > at - RATE_OVER_MS &&
        old.reused === sample.reused &&
        old.phase === sample.phase &&
        old.step === sample.step;
      const history = [...(histories.get(sample.id) ?? []).filter(isComparable), { ...sample, at }];
      histories.set(sample.id, history);
      draw.show(sample, describeProgress(history));
    },
    stop: () => draw.stop(),
  };
}

interface Drawing {
  show(sample: Sample, text: string): void;
  stop(): void;
}

function bars(): Drawing {
  const format = '{stage} {bar} {percentage}% {text}';
  const all = new MultiBar(
    { format, barsize: 16, clearOnComplete: true, linewrap: true, autopadding: true },
    Presets.shades_classic,
  );
  const byId = new Map<string, SingleBar>();
  return {
    show(sample, text) {
      const payload = { stage: sample.stage.padEnd(10), text: printable(text).replaceAll('\n', ' ') };
      if (!byId.has(sample.id)) byId.set(sample.id, all.create(1, 0, payload));
      byId.get(sample.id)!.update(shareOf(sample), payload);
    },
    stop: () => byId.size > 0 && all.stop(),
  };
}

function lines(): Drawing {
  const last = new Map<string, { at: number; state: string }>();
  return {
    show(sample, text) {
      const state = `${sample.phase} ${sample.step} ${sample.waits} ${text.endsWith('left')}`;
      const previous = last.get(sample.id);
      if (previous?.state === state && Date.now() - previous.at < LINE_EVERY_MS) return;
      last.set(sample.id, { at: Date.now(), state });
      say(`${sample.stage}: ${Math.floor(shareOf(sample) * 100)}%, ${text}`);
    },
    stop: () => {},
  };
}
