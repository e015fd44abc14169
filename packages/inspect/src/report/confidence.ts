export type Confidence = 'none' | 'low' | 'medium' | 'high';
