# `envs/run` builds this, from its lock. After changing it, run `envs/relock`.
# By hand: `micromamba create -n hodgerank -f envs/environment.yaml`.
channels: [conda-forge]
dependencies:
  - python=3.12
  - petsc=3.25.6=real*
  - petsc4py=3.25.6
  - mpi4py=4.1.2
  - mpich=5.0.1
  # What the study loads that links to C++ comes from conda-forge: a wheel would load the
  # system's older libstdc++ for everyone.
  - greenlet=3.5.6 # for Snakemake's SQLAlchemy
  - h5py=3.16.0=nompi*
  - matplotlib-base=3.11.2
  - numba=0.68.0
  - numpy=2.5.4
  - pandas=3.0.6
  - scipy=1.18.1
  - packaging=25.0 # Snakemake needs one before 26
  - pip
  - pip:
      - conda-pack==0.9.2
      - jinja2==3.1.6
      - polars==2.2.0
      - pydantic==2.14.4
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - snakemake-executor-plugin-slurm-jobstep==0.6.1
      - snakemake-interface-common==1.23.0
      - snakemake-interface-executor-plugins==9.4.0
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      # Tests, checks and benchmarks.
      - hypothesis==6.179.0
      - igraph==1.0.0
      - markdown-it-py==4.4.0
      - mypy==2.5.0
      - openpyxl==3.1.5
      - playwright==1.66.1
      - pytest==9.1.1
      - pytest-xdist==3.9.0
      - ruff==0.17.8
      - snakefmt==2.1.0
      - types-pyyaml==6.0.12.20261230
      - -e ..
