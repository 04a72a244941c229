- id: migrate
  name: migrate ML-Agents assets
  description: Apply renames and the project's ML-Agents release to its assets, stop a rename that loses values, and check each agent against its model.
  entry: migrate --quiet --staged
  language: python
  files: &files '(?i)(\.(prefab|unity|asset|anim|controller|playable|preset|onnx|nn|bytes|sentis|cs|asmdef|meta)|(^|/)(migrate\.toml|migrate-(baseline|record)\.json|Packages/(manifest|packages-lock)\.json))$'
  # One process sees all the files, so that a prefab and its overrides are translated together.
  require_serial: true
  # pre-commit passes no deleted file, so the hook asks Git for those.
  always_run: true

- id: migrate-check
  name: check ML-Agents assets
  description: Fail on a pending migration, on a rename that loses values, or on an agent that does not fit its model. Writes nothing.
  entry: migrate --check --quiet --staged
  language: python
  files: *files
  require_serial: true
  always_run: true
