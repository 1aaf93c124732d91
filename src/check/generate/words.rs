//! Puts requests together from parts of many types, and draws their options.

use respcheck_models::Bytes;

use super::draft::Draft;

/// A request, or a part of one.
pub type Words = Vec<Bytes>;

pub trait IntoWords {
    fn append_to(self, words: &mut Words);
}

/// Joins strings, numbers, keys, pairs, options and lists of them.
macro_rules! words {
    ($($part:expr),* $(,)?) => {{
        let words = $crate::check::generate::words::Words::new();
        $(let words = $crate::check::generate::words::join(words, $part);)*
        words
    }};
}

/// Some of these options, in any order: `options![g; "NX", ("COUNT", 3)]`.
macro_rules! options {
    ($draft:expr; $($option:expr),+ $(,)?) => {{
        let all = vec![$(words![$option]),+];
        $draft.some_of(all)
    }};
}

pub(super) use {options, words};

pub fn join(mut words: Words, part: impl IntoWords) -> Words {
    part.append_to(&mut words);
    words
}

macro_rules! single_words {
    ($($value:ident: $type:ty => $bytes:expr,)*) => {$(
        impl IntoWords for $type {
            fn append_to(self, words: &mut Words) {
                let $value = self;
                words.push($bytes);
            }
        }
    )*};
}

single_words! {
    text: &str => text.into(),
    text: String => text.into(),
    text: Bytes => text,
    text: &Bytes => text.clone(),
    text: &[u8] => text.into(),
    key: super::keys::Key => key.name().into(),
    number: i32 => decimal(number),
    number: i64 => decimal(number),
    number: u64 => decimal(number),
    number: usize => decimal(number),
    number: f64 => zmij::Buffer::new().format(number).trim_end_matches(".0").into(),
}

pub fn decimal(number: impl itoa::Integer) -> Bytes {
    itoa::Buffer::new().format(number).into()
}

impl<T: IntoWords> IntoWords for Vec<T> {
    fn append_to(self, words: &mut Words) {
        self.into_iter().for_each(|part| part.append_to(words));
    }
}

impl<T: IntoWords> IntoWords for Option<T> {
    fn append_to(self, words: &mut Words) {
        self.into_iter().for_each(|part| part.append_to(words));
    }
}

impl<A: IntoWords, B: IntoWords> IntoWords for (A, B) {
    fn append_to(self, words: &mut Words) {
        self.0.append_to(words);
        self.1.append_to(words);
    }
}

impl<A: IntoWords, B: IntoWords, C: IntoWords> IntoWords for (A, B, C) {
    fn append_to(self, words: &mut Words) {
        (self.0, (self.1, self.2)).append_to(words);
    }
}

impl Draft<'_> {
    /// Any subset of the options, in any order, and now and then with one of them twice.
    pub fn some_of(&mut self, mut options: Vec<Words>) -> Words {
        let density = self.pick(&[20, 45, 60, 85]);
        options.retain(|_| self.chance(density));
        if !options.is_empty() && self.chance(3) {
            let again = self.pick(&options);
            options.push(again);
        }
        if self.chance(60) {
            self.shuffle(&mut options);
        }
        words![options]
    }

    /// One of some keywords that exclude each other, and now and then two.
    pub fn either(&mut self, keywords: &[&str]) -> Words {
        words![self.pick(keywords), self.chance(8).then(|| self.pick(keywords))]
    }

    /// A few things, as many as [`Draft::several`] says.
    pub fn list<T>(&mut self, mut draw: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..self.several()).map(|_| draw(self)).collect()
    }

    /// Changes the letter case of the words that look like keywords.
    pub(super) fn vary_case(&mut self, argv: &mut [Bytes]) {
        for word in argv
            .iter_mut()
            .filter(|word| !word.is_empty() && word.iter().all(u8::is_ascii_uppercase))
        {
            let lower = self.pick(&[u64::MAX, u64::MAX, 0, 0x5555_5555, !1]);
            for (index, letter) in word.iter_mut().enumerate().take(64) {
                if lower >> index & 1 == 1 {
                    letter.make_ascii_lowercase();
                }
            }
        }
    }
}
