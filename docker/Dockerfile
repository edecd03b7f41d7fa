# Two images, built from the repository's root:
#   docker build -f docker/Dockerfile -t hannan .
#   docker build -f docker/Dockerfile -t hannan-python --target python .
ARG BASE_IMAGE=debian:12-slim
ARG MICROMAMBA_IMAGE=mambaorg/micromamba:2

FROM $MICROMAMBA_IMAGE AS micromamba

FROM $BASE_IMAGE AS installer
COPY --from=micromamba /bin/micromamba /usr/local/bin/
WORKDIR /src
COPY .python-version ./
COPY scripts/install scripts/apt-packages.txt scripts/toolchain scripts/
RUN scripts/install toolchain
ENV PATH=/opt/toolchain/bin:$PATH

FROM installer AS python-build
ARG HANNAN_PYTHON_VERSION=3.15
RUN scripts/toolchain /opt/toolchain python
COPY pyproject.toml LICENSE ./
COPY docs/python.md docs/
COPY scripts/wheel scripts/wheel
COPY client/python client/python
RUN python3 -m venv /opt/hannan && /opt/hannan/bin/pip install --no-cache-dir --no-compile '.[llm]'

# For Python agents: it runs the file mounted at /agent/agent.py.
FROM $BASE_IMAGE AS python
COPY --from=python-build /opt/toolchain /opt/toolchain
COPY --from=python-build /opt/hannan /opt/hannan
# A language-model agent verifies its endpoint with the system's certificates.
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 1000 --create-home hannan
ENV PATH=/opt/hannan/bin:$PATH PYTHONUNBUFFERED=1
USER 1000:1000
WORKDIR /agent
CMD ["python", "agent.py"]

FROM installer AS build
RUN scripts/install build package && scripts/toolchain /opt/toolchain gcc cmake
COPY scripts/build scripts/
COPY CMakeLists.txt CMakePresets.json LICENSE ./
COPY cmake cmake
COPY proto proto
COPY common common
COPY client/CMakeLists.txt client/
COPY client/learners client/learners
COPY client/sdk client/sdk
COPY server server
COPY library library
COPY cli cli
COPY examples/starter.yaml examples/
RUN CCACHE_DISABLE=1 scripts/build
COPY examples examples
RUN cpack --config build/CPackConfig.cmake -B /dist

# The program: the server, the built-in agents and every other command, and the library.
FROM $BASE_IMAGE AS runtime
COPY --from=build /dist/*.deb /tmp/
RUN apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /tmp/*.deb \
 && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
 && useradd --uid 1000 --create-home hannan \
 && install -d -o hannan -g hannan /results
COPY docker/bin/ /usr/local/bin/
# Links name the machine that publishes the ports, as a container's own address is private.
ENV HANNAN_PUBLIC_HOST=localhost
USER 1000:1000
WORKDIR /results
EXPOSE 8080 50051
HEALTHCHECK --interval=2s --timeout=5s --start-period=60s CMD ["hannan-health"]
ENTRYPOINT ["hannan"]
CMD ["--help"]
