use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use foldhash::HashMap;

use crate::model::Program;
use crate::{Language, ParseError};

type Parsed = Result<Arc<Program>, ParseError>;

/// Parsed files, kept by content, so that what two releases share is parsed once.
#[derive(Default)]
pub struct Library {
    #[expect(clippy::type_complexity, reason = "a map of cells that fill once")]
    parsed: Mutex<HashMap<(Language, Arc<[u8]>), Arc<OnceLock<Parsed>>>>,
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
        let mut parsed = self.parsed.lock().unwrap_or_else(PoisonError::into_inner);
        let cell = Arc::clone(parsed.entry(key).or_default());
        drop(parsed);
        cell.get_or_init(|| language.parse(bytes).map(Arc::new))
            .clone()
    }
}
