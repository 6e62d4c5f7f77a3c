//! Each rule against pairs of small trees.

mod contradicted_claim;
mod downgrade;
mod files;
mod gate_edited;
mod out_of_step;
mod real_updates;
mod update;
