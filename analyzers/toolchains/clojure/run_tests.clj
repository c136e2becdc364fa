;; Runs the clojure.test tests below the given folders, for a project that names no runner.
(require '[clojure.java.io :as io]
         '[clojure.test :as test])

(defn- declared-namespace [file]
  (with-open [reader (java.io.PushbackReader. (io/reader file))]
    (let [form (read {:eof nil :read-cond :allow} reader)]
      (when (and (seq? form) (= 'ns (first form)))
        (second form)))))

(let [namespaces (->> (mapcat (comp file-seq io/file) *command-line-args*)
                      (filter #(re-find #"\.cljc?$" (.getName %)))
                      (keep declared-namespace)
                      sort)]
  (run! require namespaces)
  (System/exit (if (test/successful? (apply test/run-tests 'user namespaces)) 0 1)))
