import { quoted, UserError } from '../../../lib/util/errors.js';
import { needsNoOrder, orderOf, type DateOrder } from '../dates.js';
import { CSV_FIELDS, type CsvHeader } from './header.js';
import {
  ambiguity,
  AMBIGUOUS_NUMBER,
  isNullWord,
  NULL_WORDS,
  WITH_DECIMALS,
  type DecimalMark,
} from './values.js';

/** How one file spells the values that files spell differently. */
export interface Spelling {
  /** What stands for null in its text, each as written: with its quotes, if it has any. */
  nullWords?: string[];
  decimalMark?: DecimalMark;
  dateOrder?: DateOrder;
}

export const asWritten = (text: string, isQuoted: boolean | undefined): string =>
  isQuoted ? `"${text}"` : text;

const otherMark = (mark: string): DecimalMark => (mark === '.' ? ',' : '.');
const GROUPED = /^[-+\u2212]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*$/;

/** Gathers what a file's records show about its spelling. */
export class SpellingSurvey {
  private readonly types: (string | undefined)[];

  private readonly nullWords = new Set<string>();
  private readonly bareWordsInText = new Set<string>();
  private hasBareText = false;
  private hasNeedlessQuotes = false;
  private hasBareField = false;
  private hasEmptyNumber = false;

  private markOfDecimals?: DecimalMark;
  private markOfThousands?: string;
  /** By field: the first number like 5.000, and the most digits of a number without marks. */
  private readonly ambiguousNumbers = new Map<number, string>();
  private readonly plainDigits: number[] = [];

  private dateOrder?: DateOrder;
  private ambiguousDate?: string;
  private hasPlainDate = false;

  /** Finds fields that are a null word, or a number that ends in three digits after a mark. */
  private readonly telling: RegExp;

  constructor(private readonly header: CsvHeader) {
    const { format, columns, delimiter } = header;
    this.types = columns.map((column) => CSV_FIELDS[format].fieldNamed(column ?? '')?.type);
    const number =
      delimiter === ',' ? String.raw`\d+\.\d+|(?<=")[\d.]+,[\d,.]+(?=")` : String.raw`\d+[.,][\d,.]+`;
    const edge = `[${delimiter}\\r\\n]`;
    this.telling = new RegExp(`${edge} *("?(?:(${NULL_WORDS})|-?(?:${number}))"?) *(?=${edge}|$)`, 'gi');
  }

  /** True once the file is known to come from the Data Explorer or from `export`, which spell values one way. */
  get isSettled(): boolean {
    const isKnown = this.header.isExport ?? !this.hasBareField;
    const isPlain = this.nullWords.size === 0 && this.ambiguousNumbers.size === 0 && !this.markOfThousands;
    return isKnown && isPlain && this.hasEmptyNumber && !this.needsDates;
  }

  private get needsDates(): boolean {
    return this.types.includes('time') && !this.dateOrder && (!!this.ambiguousDate || !this.hasPlainDate);
  }

  /** Whether records could show something new. A search of their text is far quicker than parsing them. */
  couldTell(text: string): boolean {
    if (this.needsDates && /\d[-/. ] ?\d\d?[-/. ] ?\d\d/.test(text)) return true;
    // The first field has no delimiter before it. Putting one before the whole text would copy it.
    const found = [`\n${text.slice(0, 64)}`, text].flatMap((part) => [...part.matchAll(this.telling)]);
    for (const [, written, word] of found) {
      if (word ? !this.nullWords.has(written!) : !this.markOfDecimals && this.isNews(written!)) return true;
    }
    return false;
  }

  private isNews(written: string): boolean {
    const number = written.replaceAll('"', '');
    return WITH_DECIMALS.test(number) || (!this.markOfThousands && GROUPED.test(number));
  }

  see(fields: string[], isQuoted: boolean[]): void {
    this.types.forEach((type, i) => {
      const text = fields[i]!.trim();
      this.hasBareField ||= !isQuoted[i];
      if (type === 'text' || type === 'words') this.seeText(text, isQuoted[i]);
      else if (!type) return;
      else if (text === '') this.hasEmptyNumber ||= type === 'integer';
      else if (isNullWord(text)) this.nullWords.add(asWritten(text, isQuoted[i]));
      else if (type === 'time') this.seeDate(text);
      else this.seeNumber(text, i);
    });
  }

  private seeText(text: string, isQuoted: boolean | undefined): void {
    if (isNullWord(text)) {
      if (!isQuoted) this.bareWordsInText.add(text);
    } else if (isQuoted) this.hasNeedlessQuotes ||= /^[^",;|\t\r\n\\]+$/.test(text) && !this.header.isExport;
    else this.hasBareText ||= text !== '';
  }

  private seeNumber(text: string, field: number): void {
    if (/^-?\d+$/.test(text))
      this.plainDigits[field] = Math.max(this.plainDigits[field] ?? 0, text.replace('-', '').length);
    else if (WITH_DECIMALS.test(text)) this.markOfDecimals ??= WITH_DECIMALS.exec(text)![1] as DecimalMark;
    else if (!AMBIGUOUS_NUMBER.test(text)) this.markOfThousands ??= GROUPED.exec(text)?.[1];
    else if (!this.ambiguousNumbers.has(field)) this.ambiguousNumbers.set(field, text);
  }

  private seeDate(text: string): void {
    if (this.dateOrder) return;
    const order = orderOf(text);
    if (order === 'ambiguous') this.ambiguousDate ??= text;
    else this.dateOrder = order;
    this.hasPlainDate ||= needsNoOrder(text);
  }

  private decimalMark(name: string): DecimalMark | undefined {
    if (this.markOfDecimals) return this.markOfDecimals;
    if (this.markOfThousands) return otherMark(this.markOfThousands);
    for (const [field, text] of this.ambiguousNumbers) {
      const mark = text.at(-4)!;
      // A column with fixed decimals has no 7 in it, and one with grouped thousands has no 7000.
      const isGrouped = (this.plainDigits[field] ?? Infinity) <= 3;
      // Where the comma marks decimals, spreadsheets put semicolons between fields.
      if (isGrouped || mark === this.header.delimiter) return otherMark(mark);
    }
    for (const [field, text] of this.ambiguousNumbers) {
      throw new UserError(
        `Cannot read ${name}: in its column ${this.header.columns[field]}, ${ambiguity(text)}, ` +
          'and no other number shows which.\nSave the file again with plain whole numbers, such as 5 or 5000.',
      );
    }
    return undefined;
  }

  /** Throws where the file `name` leaves a spelling open. What it proves about its dates outranks `dateOrder`. */
  spelling(name: string, dateOrder: DateOrder | undefined): Spelling {
    if (this.ambiguousDate && !this.dateOrder && !dateOrder) {
      throw new UserError(
        `Cannot read ${name}: no date in it shows whether ${quoted(this.ambiguousDate)} has the day or the month first.\n` +
          'Add --date-order day-first or --date-order month-first.',
      );
    }
    // R quotes all text, so its bare NA is null even where no number is missing.
    const quotesAllText = (this.header.isQuoted ?? this.hasNeedlessQuotes) && !this.hasBareText;
    const nullWords = [
      ...new Set([...this.nullWords, ...(quotesAllText ? this.bareWordsInText : [])]),
    ].sort();
    return {
      nullWords: nullWords.length > 0 ? nullWords : undefined,
      decimalMark: this.decimalMark(name),
      dateOrder: this.dateOrder ?? dateOrder,
    };
  }
}
