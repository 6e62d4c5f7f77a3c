use std::sync::Arc;

use bumpgate_core::Memo;
use foldhash::fast::RandomState;

use crate::model::Program;
use crate::{Language, ParseError};

type Parsed = Result<Arc<Program>, ParseError>;

/// Parsed files, kept by content, so that what two releases share is parsed once.
#[derive(Default)]
pub struct Library {
    parsed: Memo<(Language, Arc<[u8]>), Parsed, RandomState>,
}

impl Library {
    /// Parses a file ahead of its analysis. Call it from many threads.
    pub fn prepare(&self, language: Language, bytes: &[u8]) -> Result<(), ParseError> {
        self.program(language, bytes).map(drop)
    }

    /// The modules that a file imports, as it spells them.
    pub fn imports(&self, language: Language, bytes: &[u8]) -> Result<Vec<String>, ParseError> {
        let program = self.program(language, bytes)?;
        Ok(program.imports().map(str::to_owned).collect())
    }

    pub(crate) fn program(&self, language: Language, bytes: &[u8]) -> Parsed {
        let key = (language, Arc::from(bytes));
        self.parsed.get(key, || language.parse(bytes).map(Arc::new))
    }
}
