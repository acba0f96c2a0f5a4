// SQL for who made a revision, and whether it counts.
import { within } from '../../analysis/population.js';
import { isAmong } from '../../lake/sql.js';
import type { Options } from './options.js';
import { spellingsOf } from './titles.js';

/** One text for each editor, since an account may bear an address's name. Null for a hidden editor. */
export const editorOf = (name: string, isAnonymous = `${name}_is_anonymous`): string =>
  `if(${isAnonymous}, 'a', 'r') || ${name}`;

export const EDITOR = editorOf('user_name', 'is_anonymous');

/** The two columns that such a text stands for. */
export const editorColumns = (editor: string, name: string): string =>
  `${editor}[2:] AS ${name}, starts_with(${editor}, 'a') AS ${name}_is_anonymous`;

/** ClueBot NG, Cydebot and Tawkerbot2, but not Botany. */
const BOT_NAME = String.raw`(?i)bot(\PL|$)`;

/** The condition for an edit that the analysis counts. */
export function isCounted({ excludeBots, botList, ...period }: Options): string {
  const bots = ['false'];
  if (excludeBots) bots.push(`(NOT is_anonymous AND regexp_matches(user_name, '${BOT_NAME}'))`);
  if (botList) {
    const names = botList.flatMap(({ title }) => spellingsOf(title.replace(/^User:/i, '')));
    bots.push(isAmong('user_name', names));
  }
  return `(${within('"timestamp"', period)} AND (${bots.join(' OR ')}) IS NOT TRUE)`;
}
