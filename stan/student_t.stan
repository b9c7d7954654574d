// Outlier model for studentized residuals, after Bauder and Khoshgoftaar (2017).
// engine/outliers/student_t.py mirrors it, and the tests hold the two to the same posterior.
functions {
  // A residual is ordinary, or one of a share of far, high ones that would otherwise fatten the tail.
  real mixture_lpdf(real x, real nu, real location, real scale, real far_share) {
    real ordinary = student_t_lpdf(x | nu, location, scale);
    if (x <= 0 || far_share == 0) {
      return log1m(far_share) + ordinary;
    }
    return log_mix(far_share, inv_gamma_lpdf(x | 1, 8), ordinary);
  }
}
data {
  int<lower=0> N;
  vector[N] residual;           // residuals given one by one
  int<lower=0> G;
  vector[G] point;              // points that each stand for several near-equal residuals
  vector<lower=0>[G] count;     // how many each stands for
  real location_mean;           // the paper sets these four to 100
  real<lower=0> location_sd;
  real scale_mean;
  real<lower=0> scale_sd;
  real<lower=0> least_scale;    // without a floor, tied residuals have no posterior
  real<lower=1> least_nu;       // 1 in the paper
  real<lower=0, upper=1> far_share;  // the paper has none
}
parameters {
  real location;                // the centre of the usual residuals
  real<lower=least_scale> scale;  // their spread
  real<lower=least_nu> nu;      // degrees of freedom: the fewer, the heavier the tails
}
model {
  location ~ normal(location_mean, location_sd);
  scale ~ normal(scale_mean, scale_sd);
  nu ~ gamma(2, 0.1);
  if (far_share == 0) {
    residual ~ student_t(nu, location, scale);
  } else {
    for (n in 1:N) {
      residual[n] ~ mixture(nu, location, scale, far_share);
    }
  }
  for (g in 1:G) {
    target += count[g] * mixture_lpdf(point[g] | nu, location, scale, far_share);
  }
}
