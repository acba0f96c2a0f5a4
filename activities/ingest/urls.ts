import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import pLimit from 'p-limit';
import prettyBytes from 'pretty-bytes';
import { download, downloadPath, variantOf, type Download } from '../../lib/lake/downloads.js';
import { closeJob, jobStart, openJob } from '../../lib/lake/runs/jobs.js';
import { loadPlan, savePlan } from '../../lib/lake/runs/plans.js';
import { assertSameKind } from '../../lib/lake/sample.js';
import { isVersioned, probe, Unreachable } from '../../lib/net/remote.js';
import { digest } from '../../lib/util/basics.js';
import { UserError } from '../../lib/util/errors.js';
import { isUrl } from '../../lib/util/find-files.js';
import { withPeak } from '../preview.js';
import { pageOf, type Stage, type StepContext, type Unit } from '../stage.js';

const PREFIX = 'download-';

async function currentVersion(
  url: string,
  urls: string[],
  signal: AbortSignal,
  runStart: () => number | Promise<number>,
): Promise<Download> {
  // Waiting would hide a mistyped address. Once the server has answered, a download does wait.
  const remote = await probe(url, signal)
    .catch((error: unknown) =>
      error instanceof Unreachable ? probe(url, signal) : Promise.reject(error as Error),
    )
    .catch((error: unknown) => {
      if (!(error instanceof Unreachable)) throw error;
      throw new UserError(
        `${error.message}.\nCheck the address given to --input, and the network. Downloaded bytes are kept.`,
      );
    });
  // Where versions cannot be told apart, each run downloads anew.
  const marks = isVersioned(remote) ? [remote.size, remote.etag, remote.modified] : [await runStart()];
  // The version is part of an input's identity, and two files at one path may have the same headers.
  const variant = variantOf(url, urls);
  return { ...remote, variant, version: digest(...marks, ...(variant ? [variant] : [])) };
}

/** Lets a stage of files take web addresses too. It downloads them into the lake first, and then reads the copies. */
export function withDownloads<Input extends { input: string[] }, Result, Cursor, Job>(
  stage: Stage<Input, Result, Unit, Cursor, Job>,
): typeof stage {
  const downloadsOf = ({ lake }: StepContext<Job>, id: string): Download[] | undefined =>
    id.startsWith(PREFIX) ? loadPlan(lake, id.slice(PREFIX.length)) : undefined;

  return {
    ...stage,

    async plan(context, input) {
      const { lake } = context;
      const urls = [...new Set(input.input.filter(isUrl))];
      if (urls.length === 0) return stage.plan(context, input);
      assertSameKind(lake, false);
      const all = await pLimit(2).map(urls, (url) =>
        currentVersion(url, urls, context.signal, () => openJob(lake, digest(url))),
      );
      const missing = all.filter((each) => !existsSync(downloadPath(lake, each)));
      if (missing.length > 0) {
        const size = missing.reduce((sum, each) => sum + (each.size ?? 0), 0);
        return { id: PREFIX + (await savePlan(lake, missing)), size, step: 'downloading', isPrelude: true };
      }
      const local = [
        ...input.input.filter((path) => !isUrl(path)),
        ...all.map((each) => downloadPath(lake, each)),
      ];
      const closeJobs = async (): Promise<void> => {
        for (const url of urls) await closeJob(lake, digest(url));
      };
      try {
        const plan = await stage.plan(context, { ...input, input: local });
        if (!plan.isPrelude) await closeJobs();
        return plan;
      } catch (error) {
        // The copy may be an error page, which an open job would keep. From a thread, only the error's name is left.
        if ((error as Error).name === 'UserError') await closeJobs();
        throw error;
      }
    },

    async preview(lake, input) {
      const { signal } = new AbortController();
      const paths = input.input.filter((path) => !isUrl(path));
      const missing: Download[] = [];
      const urls = [...new Set(input.input.filter(isUrl))];
      for (const url of urls) {
        const wanted = await currentVersion(url, urls, signal, () => jobStart(lake, digest(url)));
        if (existsSync(downloadPath(lake, wanted))) paths.push(downloadPath(lake, wanted));
        else missing.push(wanted);
      }
      const local = paths.length > 0 ? await stage.preview!(lake, { ...input, input: paths }) : { work: [] };
      // Unread, a download is taken to give a table of its own size.
      const bytes = missing.reduce((sum, each) => sum + (each.size ?? 0), 0);
      const { tableBytes = 0, peakBytes = 0 } = withPeak((local.tableBytes ?? 0) + bytes);
      const work = missing.map(
        (each) =>
          `To download: ${basename(downloadPath(lake, each))} (${each.size === undefined ? 'size unknown' : prettyBytes(each.size)})`,
      );
      return { ...local, work: [...local.work, ...work], tableBytes, peakBytes: peakBytes + bytes };
    },

    list(context, id, from) {
      const downloads = downloadsOf(context, id);
      if (!downloads) return stage.list(context, id, from);
      const labels = (to: number): string[] =>
        downloads.slice(from, to).map((each) => `download ${basename(downloadPath(context.lake, each))}`);
      return pageOf(from, downloads.length, (to) => Promise.resolve(labels(to)));
    },

    async run(context, id, unit) {
      const wanted = downloadsOf(context, id)?.[unit.index];
      if (!wanted) return stage.run(context, id, unit);
      await download(context.lake, wanted, context.signal, (bytes) => context.report({ size: bytes, bytes }));
      return { tally: { size: wanted.size, bytes: wanted.size } };
    },

    publish: (context, id, ...rest) =>
      id.startsWith(PREFIX) ? Promise.resolve(null) : stage.publish!(context, id, ...rest),
  };
}
