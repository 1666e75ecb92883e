# For the CPU:  docker build -t mtriage .
# For CUDA:     docker build -t mtriage:cuda --build-arg EXTRAS=train .
# The base is any Debian or Ubuntu image with Python 3.11 or newer, and pip.
# PyTorch brings its own CUDA libraries, so the same base serves both.
ARG BASE_IMAGE=python:3.12-slim
FROM ${BASE_IMAGE}
ENV PIP_BREAK_SYSTEM_PACKAGES=1 PIP_NO_CACHE_DIR=1 PIP_ROOT_USER_ACTION=ignore
RUN apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr \
    && rm -rf /var/lib/apt/lists/*

# Dependencies first, so that a change to the code does not install them again.
ARG EXTRAS=""
COPY pyproject.toml /src/
RUN python3 -c "import sys, tomllib; \
project = tomllib.load(open('/src/pyproject.toml', 'rb'))['project']; \
extras = [project['optional-dependencies'][name] for name in sys.argv[1:]]; \
print(*sum(extras, project['dependencies']), sep='\n')" heic raw ${EXTRAS} > /src/requirements.txt \
    && python3 -m pip install --requirement /src/requirements.txt
COPY . /src
RUN python3 -m pip install --no-deps /src && rm -rf /src
ENTRYPOINT ["mtriage"]
