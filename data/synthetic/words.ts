export const words = (text: string): string[] => text.trim().split(/\s+/);

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

const SYLLABLES = words('b br ch d f g gl k l m n p pr qu r s st t th v z').flatMap((onset) =>
  words('a e i o u').map((vowel) => onset + vowel),
);

/** A pronounceable non-word, different for every `index`. */
export function madeUpWord(index: number): string {
  let word = '';
  for (let rest = index; rest > 0 || !word; rest = Math.floor(rest / SYLLABLES.length)) {
    word += SYLLABLES[rest % SYLLABLES.length];
  }
  return `${word}x`;
}

/** Two-, three- and four-byte UTF-8, so that cuts between blocks land inside characters. */
export const NON_ASCII = words('café größe año пример δοκιμή 例文 हिन्दी 🧵');
