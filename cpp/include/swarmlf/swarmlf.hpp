// swarmlf: matrix factorization that tunes itself. This header brings in the whole library.
#pragma once

#include "swarmlf/files/model_file.hpp"
#include "swarmlf/fit.hpp"
#include "swarmlf/model/newcomer.hpp"
#include "swarmlf/model/recommend.hpp"
