export interface Point { x: number; y: number }
export function area(corners: Point[]): number;
export function notForwarded(): void;
