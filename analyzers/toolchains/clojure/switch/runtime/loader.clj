(ns ubtui.loader
  "Loads the project's files as Clojure does, but keeps each compiled top-level form.

  Running those again in emptied namespaces gives new atoms, caches, multimethods and protocols, at a
  fraction of the cost of compiling. A build is the compiled forms by file, and the classes that they name."
  (:require [clojure.edn :as edn]
            [clojure.java.io :as io]
            [ubtui.libraries :as libraries]
            [ubtui.probe :as probe])
  (:import (clojure.lang Compiler Compiler$C DynamicClassLoader LineNumberingPushbackReader Namespace RT Var)
           (java.lang.reflect Method)
           (java.util HashMap Map)
           (java.util.concurrent.atomic AtomicReference)))

(def ^:private root (System/getenv "UBTUI_ROOT"))
(def ^:private instrumented (into {} (edn/read-string (slurp (io/file probe/exchange "texts")))))
(def ^:private load-library load)
(def ^:private ^:dynamic *in-library* false)
(def ^:private owned (atom #{}))
(def ^:private default-imports (ns-map (remove-ns (ns-name (create-ns (gensym))))))

(def build (atom {}))

(defn- field [^Class owner field-name]
  (let [found (doto (.getDeclaredField owner field-name) (.setAccessible true))]
    #(.get found %)))

(def ^:private mappings-of (field Namespace "mappings"))
(def ^:private aliases-of (field Namespace "aliases"))
(def ^:private ^Map classes ((field DynamicClassLoader "classCache") nil))
(def ^:private ^Method evaluate
  (doto (.getMethod (Class/forName "clojure.lang.Compiler$Expr") "eval" (make-array Class 0))
    (.setAccessible true)))

(defn- compiling [work]
  (try (work)
       (catch Throwable cause
         (throw (ex-info "Does not compile." {::refused true} cause)))))

(defn refused? [error] (boolean (::refused (ex-data error))))

(defn- compiled
  "As in Compiler.eval, a definition is interpreted and anything else becomes a function."
  [form]
  (if (and (seq? form) (= 'def (first form)))
    (let [expression (Compiler/analyze Compiler$C/EVAL form)]
      #(.invoke evaluate expression (object-array 0)))
    (eval (list 'fn* [] form))))

(defn- compile-and-run
  "Returns the functions that run it again. Each part of a `do` runs before the next is compiled."
  [form]
  (with-bindings {Compiler/LOADER (RT/makeClassLoader)
                  Compiler/LINE (:line (meta form) @Compiler/LINE)
                  Compiler/COLUMN (:column (meta form) @Compiler/COLUMN)}
    (let [expanded (compiling #(macroexpand form))]
      (if (and (seq? expanded) (= 'do (first expanded)))
        (into [] (mapcat compile-and-run) (rest expanded))
        (let [part (compiling #(compiled expanded))]
          (part)
          [part])))))

(defn- vars-since [home before]
  (let [new? (fn [[named value]]
               (and (var? value) (identical? home (.ns ^Var value)) (not (identical? value (before named)))))]
    (into [] (comp (filter new?) (map val)) (ns-map home))))

(defn- first-run [form ^LineNumberingPushbackReader reader]
  (let [home *ns*
        before (ns-map home)
        lines [(:line (meta form) 0) (.getLineNumber reader)]
        parts (compile-and-run form)]
    (when (and (not= home *ns*) (empty? (ns-interns *ns*)))
      (swap! owned conj *ns*)
      (swap! libraries/excluded conj *ns*))
    {:parts parts :lines lines :vars (vars-since home before)}))

(defn- declare-again
  "Compiled code holds on to its vars, so the same ones come back, without their values."
  [vars]
  (doseq [^Var each vars
          :let [known (ns-map (.ns each))]
          :when (not (identical? each (known (.sym each))))]
    (.unbindRoot each)
    (.set ^AtomicReference (mappings-of (.ns each)) (assoc known (.sym each) each))))

(defn- run-again [{:keys [vars parts] :as kept}]
  (declare-again vars)
  (run! #(%) parts)
  kept)

(defn- run-text
  "Forms that are kept are not compiled again, unless they hold this line."
  [text kept-forms line file]
  (let [reader (LineNumberingPushbackReader. (java.io.StringReader. text))
        options (cond-> {:eof reader} (.endsWith ^String file ".cljc") (assoc :read-cond :allow))]
    (loop [done []]
      (let [form (compiling #(read options reader))
            {[from to] :lines :as kept} (get kept-forms (count done))]
        (cond
          (identical? form reader) done
          (nil? kept) (recur (conj done (first-run form reader)))
          (<= from line to) (do (declare-again (:vars kept))
                                (recur (conj done (assoc kept :parts (:parts (first-run form reader))))))
          :else (recur (conj done (run-again kept))))))))

(defn- run-file [file]
  (let [{:keys [files mutant]} @build
        kept (get files file)
        mutated? (= file (:file mutant))]
    (when mutated?
      (probe/note "site" (:number mutant)))
    (if (and kept (not (and mutated? (:due mutant))))
      (run! run-again kept)
      (let [text (if mutated? (slurp (io/file probe/exchange "mutated")) (or (instrumented file) (slurp file)))]
        (swap! build assoc-in [:files file] (run-text text kept (:line mutant) file))
        (when-not kept
          (swap! build dissoc :classes))
        (when mutated?
          (swap! build assoc-in [:mutant :due] false))))))

(defn- find-source
  "Its name on the class path and its file, if it is the project's."
  [path]
  (let [named (fn [ending] (when-let [url (io/resource (str (subs path 1) ending))] [(str (subs path 1) ending) url]))
        [resource ^java.net.URL url] (some named [".clj" ".cljc"])
        file (when (and url (= "file" (.getProtocol url))) (.getCanonicalPath (io/file url)))]
    (when (and file (.startsWith ^String file root))
      [resource file])))

(defn- load-source [[resource file]]
  (swap! probe/loading inc)
  (try (with-bindings {Compiler/LOADER (RT/makeClassLoader)
                       Compiler/SOURCE (.getName (io/file file))
                       #'*file* resource
                       #'*ns* *ns*
                       #'*read-eval* true
                       #'*data-readers* *data-readers*
                       #'*unchecked-math* *unchecked-math*
                       #'*warn-on-reflection* *warn-on-reflection*}
         (run-file file))
       (finally (swap! probe/loading dec))))

(defn- load-other [path]
  (if *in-library*
    (load-library path)
    (let [before (libraries/snapshot)]
      (binding [*in-library* true] (load-library path))
      (libraries/accept-since before))))

(defn load-path
  "Stands in for `load`. `around` is called with the path and the work, for each of the project's files."
  [around ^String path]
  (let [path (if (.startsWith path "/") path (str (#'clojure.core/root-directory (ns-name *ns*)) "/" path))]
    (if-let [source (find-source path)]
      (around path #(load-source source))
      (load-other path))))

(defn loaded-unseen
  "The sources that were loaded before this namespace was, as by a user.clj."
  []
  (filterv #(instrumented (second (find-source (#'clojure.core/root-resource %)))) (loaded-libs)))

(defn current-build [] (swap! build update :classes #(or % (HashMap. classes))))

(defn start-over
  "Forgets that the project was loaded. The next load uses this build."
  [chosen]
  (when-not (identical? (:classes chosen) (:classes @build))
    (.putAll classes (:classes chosen {})))
  (reset! build chosen)
  (libraries/restore)
  (doseq [home @owned]
    (.set ^AtomicReference (mappings-of home) default-imports)
    (.set ^AtomicReference (aliases-of home) {})
    (reset-meta! home nil))
  (dosync (apply alter @#'clojure.core/*loaded-libs* disj (map ns-name @owned))))
