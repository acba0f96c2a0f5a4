import type { Random } from './random.js';
import { capitalize, madeUpWord, NON_ASCII, words } from './words.js';

const TOPICS = [
  'python pandas dataframe numpy decorator generator tuple virtualenv comprehension matplotlib pickle django',
  'git branch commit rebase merge remote stash checkout submodule conflict upstream bisect',
  'sql join index transaction postgresql schema deadlock trigger cursor constraint rollback vacuum',
  'javascript promise closure node.js callback prototype await npm webpack browser event constructor',
  'c++ template pointer destructor compiler vector overload linker allocator iterator header constexpr',
  'c# linq .net delegate assembly nullable lambda entity attribute reflection nuget struct',
  'java maven spring jvm classpath annotation servlet hibernate interface gradle bean heap',
  'css flexbox selector margin grid viewport padding font border animation layout stylesheet',
  'bash shell grep pipe awk sed permission cron symlink terminal stdout alias',
  'android activity fragment intent emulator kotlin manifest toolbar notification adapter drawable apk',
  'r ggplot regression factor matrix variance histogram correlation residual quantile sample median',
  'docker container image volume kubernetes pod registry cluster ingress deployment helm compose',
  'regex pattern capture lookahead backreference greedy anchor whitespace quantifier escape unicode digit',
  'rust borrow lifetime trait cargo crate ownership macro unsafe enum slice mutex',
  'haskell monad functor typeclass lazy fold currying recursion monoid thunk purity applicative',
  'tls certificate cipher hash password token signature encryption salt handshake nonce cookie',
  'spark mapreduce hive partition shuffle parquet executor reducer yarn mapper pig warehouse',
].map(words);

const COMMON = words(`the to a is of and in it you that this with for not be on if can as but when use code
  value function file error example work need way return method data type result problem first call change
  run test version because should instead simple different number list name line case default output`);

const RARE_WORDS = 500_000;

/** A word of `user`'s topic. Users who share a topic favour different words of it. */
export function topicWord(random: Random, user: number): string {
  const topic = TOPICS[user % TOPICS.length] as string[];
  const favourite = Math.floor(user / TOPICS.length);
  return topic[(favourite + random.zipf(topic.length) - 1) % topic.length] as string;
}

function word(random: Random, user: number): string {
  const kind = random.fraction();
  // Squaring favours the first words, at a fraction of the cost of a Zipf draw.
  if (kind < 0.8) return COMMON[Math.floor(random.fraction() ** 2 * COMMON.length)] as string;
  if (kind < 0.97) return topicWord(random, user);
  // A long tail, so that the vocabulary grows with the corpus as a real one does.
  return kind < 0.9995 ? madeUpWord(100 + random.zipf(RARE_WORDS)) : random.pick(NON_ASCII);
}

/** From `min` to `max` words in `user`'s vocabulary, capitalized, without punctuation. */
export function phrase(random: Random, user: number, min: number, max: number): string {
  let text = capitalize(word(random, user));
  for (let left = random.between(min, max); left > 1; left--) text += ` ${word(random, user)}`;
  return text;
}
