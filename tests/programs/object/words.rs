// Generic code from the standard library, and a method, inlined into one function.
struct Counter(u64);

impl Counter {
    #[inline(always)]
    fn add(&mut self, word: &str) {
        self.0 = word.bytes().fold(self.0, |sum, byte| sum.wrapping_mul(31) ^ u64::from(byte));
    }
}

fn main() {
    let mut counter = Counter(0);
    for word in std::env::args() {
        counter.add(&word);
    }
    println!("{}", counter.0);
}
