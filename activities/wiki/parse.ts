import { basename } from 'node:path';
import type { FileSource, Layout } from '../ingest/source.js';
import { fileStage, type FileStage } from '../ingest/stage.js';
import { bomBytes } from '../io/bom.js';
import { WrongFormat } from '../io/errors.js';
import { namespaceOfFile } from './namespaces.js';
import { hasSnapRecord, SnapReader, type SnapOptions } from './snap.js';
import { revisionsTable, type RevisionColumns } from './table.js';

/** The snapshot's fingerprints cannot be compared with a dump's SHA-1s, so it is a wiki of its own. */
const SNAP_WIKI = 'enwiki-20080103';

export interface WikiParseOptions {
  input: string[];
  wiki?: string;
  links: boolean;
}

export const snapSource: FileSource<WikiParseOptions, Layout & SnapOptions, RevisionColumns> = {
  table: revisionsTable,
  version: 1,
  unitBytes: 128 << 20,

  inspect({ path, head }, { wiki = SNAP_WIKI, links }) {
    const name = basename(path);
    const start = head(1 << 16);
    const advice = `wikiParse reads SNAP's edit history as UTF-8 text or bzip2, such as ${SNAP_WIKI}.main.bz2.`;
    if (/[._-]redirects?(\.|$)/i.test(name) || (/redirect/i.test(name) && !hasSnapRecord(start))) {
      throw new WrongFormat(path, "it is one of SNAP's redirect files", advice);
    }
    if (!hasSnapRecord(start))
      throw new WrongFormat(path, 'it has no SNAP REVISION line near its start', advice);
    const bom = bomBytes(start);
    const headerBytes = bom + /^[ \t\r\n]*/.exec(start.toString('latin1', bom))![0].length;
    return { collection: wiki, headerBytes, links, namespace: namespaceOfFile(name) };
  },

  reader: (layout) => new SnapReader(layout),
};

export const wikiParse: FileStage<WikiParseOptions, unknown> = fileStage(snapSource);
