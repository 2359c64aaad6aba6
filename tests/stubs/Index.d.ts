import { collections, lang } from '@kit.ArkTS';
import { AsyncCallback } from '@kit.BasicServicesKit';
import type { Point as Spot } from './geometry';
export { area as areaOf } from './geometry';

/**
 * An order book. It "holds" C:\prices.
 */
@Sendable
export declare class Book implements lang.ISendable {
  constructor(symbol: string, depth?: number);
  static readonly LIMIT: number;
  static open(path: string): Book;
  private secret;
  symbol: string;
  prices: collections.Array<number>;
  get depth(): number;
  add(...prices: number[]): this;
}
@Sendable export declare class Atlas extends Book { pages: collections.Map<string, Book>; }

export interface Named { readonly name: string }
export interface Options extends Named {
  retries?: number;
  tags: string[];
  'max-age'?: number;
  from?: Spot;
}
export type Side = 'buy' | 'sell';
export type Json = string | number | null | Json[] | { [key: string]: Json };
type Maybe<T> = T | undefined;
export enum Level { Low, High = 5, Higher }
export const enum Mode { Fast = 'fast' }

export const add: (a: number, b: number) => number;
export const feed: (n: number, cb: (tick: number, side: Side) => void) => void;
export const sum: (n: number) => Promise<number>;
export const VERSION = '1.0';
export function configure(options: Options): Options;
export function find(key: string): Maybe<Book>;
export function find(key: number, all: true): Book[];
export function read(path: string, done: AsyncCallback<string>): void;
export function digest(bytes: Uint8Array, seed: bigint, level: Level, mode?: Mode): { hex: string };
export function store(value: Json, lambda?: boolean): void;
export function str<T extends Named>(value: T): string;
export function pass(): void;
export function odd(value: keyof Options): void;
export namespace util {
  function trim(text: string): string;
  class Timer { elapsed(): number }
}
